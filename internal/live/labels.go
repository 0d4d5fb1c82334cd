//go:build linux

package live

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"lull/internal/locate"
	"lull/recording"
)

const (
	// A process younger than youth may still be on its way to its own cgroup.
	youth = 3 * time.Second
	// An active process's cgroup is read again after rereadEvery, and the groups are listed at least every listEvery.
	rereadEvery, listEvery = 30 * time.Second, 5 * time.Second
)

// A Group is processes that get the label target=Name.
type Group struct {
	Name string
	// Members is called by the recorder alone.
	Members func() []int
}

// A labeller writes into a run the cgroup and the labels of each process, which can be found only while it lives.
type labeller struct {
	// read holds the living processes, with when their cgroups were read.
	read map[recording.ThreadID]time.Duration
	// targets holds the labels from the latest listing, by process id.
	targets    map[int]string
	listed     time.Duration
	containers map[string]containerLabels // by cgroup
}

func newLabeller() *labeller {
	return &labeller{read: map[recording.ThreadID]time.Duration{}, containers: map[string]containerLabels{}}
}

func (l *labeller) label(run *recording.Run, slice *recording.Slice, groups []Group, anew bool) {
	threads := run.Threads
	var moved []recording.ThreadID
	look := func(thread recording.ThreadID) {
		id := threads[thread].Leader
		leader := &threads[id]
		if leader.End != 0 {
			return
		}
		read, known := l.read[id]
		young := leader.Start > 0 && read-leader.Start < youth
		if read != slice.End && (!known || young || slice.End-read >= rereadEvery) {
			l.read[id], leader.Cgroup = slice.End, cmp.Or(locate.CgroupOf(leader.PID), leader.Cgroup)
			moved, anew = append(moved, id), anew || !known
		}
	}
	for i := range slice.Times {
		look(slice.Times[i].Thread)
	}
	for i := range slice.Activity {
		look(slice.Activity[i].Thread)
	}
	if len(groups) > 0 && (anew || slice.End-l.listed >= listEvery) || len(groups) == 0 && len(l.targets) > 0 {
		l.list(groups, slice.End)
		moved = slices.Collect(maps.Keys(l.read))
	}
	for _, id := range moved {
		// One that has ended since the cut is in no list, and keeps its labels.
		if leader := &threads[id]; leader.End == 0 && (l.targets[leader.PID] != "" || leader.Labels == "" || locate.CgroupOf(leader.PID) != "") {
			leader.Labels = recording.Name(strings.TrimSpace(l.targets[leader.PID] + l.container(leader.Cgroup, slice.End)))
		}
	}
	for _, birth := range Births(run, slice) {
		if child, parent := &threads[birth.Child], &threads[birth.Parent]; child.End != 0 {
			child.Cgroup, child.Labels = cmp.Or(child.Cgroup, parent.Cgroup), parent.Labels
		}
	}
	maps.DeleteFunc(l.read, func(id recording.ThreadID, _ time.Duration) bool { return threads[id].End != 0 })
}

func (l *labeller) list(groups []Group, now time.Duration) {
	l.targets, l.listed = map[int]string{}, now
	for _, group := range groups {
		for _, pid := range group.Members() {
			l.targets[pid] += TargetLabel + "=" + group.Name + " "
		}
	}
}

// containerLabels are those of a cgroup, as they were at some time.
type containerLabels struct {
	text string
	// retry is when to look again for a name that the engine had not yet written, or 0.
	retry time.Duration
}

func (l *labeller) container(cgroup string, now time.Duration) string {
	const mostRemembered = 4096
	if known, is := l.containers[cgroup]; is && (known.retry == 0 || now < known.retry) {
		return known.text
	}
	var found containerLabels
	add := func(key string, names ...string) {
		found.text += key + "=" + strings.Join(strings.Fields(strings.ToValidUTF8(strings.Join(names, "/"), "?")), "_") + " "
	}
	switch c := locate.ContainerOf(cgroup); {
	case c.Container != "":
		add(ContainerLabel, c.Name())
		add(ContainerLabel, c.Container)
		add(ContainerLabel, c.Namespace, c.Pod, c.Container)
		add(ContainerLabel, c.Namespace, c.Workload, c.Container)
		add(PodLabel, c.Namespace, c.Workload, c.Container)
	case c.Name() != "":
		add(ContainerLabel, c.Name())
	case c.ID != "" && c.Pod == "":
		found.retry = now + rereadEvery
	}
	if len(l.containers) >= mostRemembered {
		clear(l.containers)
	}
	l.containers[cgroup] = found
	return found.text
}

// A Birth is of one process from another, by their leaders.
type Birth struct{ Child, Parent recording.ThreadID }

// Births returns those of a slice, parents first. A birth is a wait that the parent ended: a span, or where there are no ticks one of no length.
func Births(run *recording.Run, slice *recording.Slice) (births []Birth) {
	add := func(child, parent recording.ThreadID) {
		if thread := &run.Threads[child]; thread.Start >= slice.Start && thread.Leader == child {
			births = append(births, Birth{child, run.Threads[parent].Leader})
		}
	}
	for _, span := range slice.Spans {
		if span.Via == recording.ViaFork {
			add(span.Thread, span.Peer)
		}
	}
	for _, t := range slice.Times {
		if t.State == recording.Blocked && t.Wake == recording.WakeTask && t.Duration == 0 {
			add(t.Thread, t.Peer)
		}
	}
	slices.SortStableFunc(births, func(a, b Birth) int { return cmp.Compare(run.Threads[a.Child].Start, run.Threads[b.Child].Start) })
	return births
}
