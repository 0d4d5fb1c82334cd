//go:build linux

package watch

import (
	"lull/collector"
	"lull/recording"
)

// A selector says which processes are a target's. It holds no process id for
// longer than a step, and so follows restarts.
type selector interface {
	take(run *recording.Run, slice *recording.Slice)
	has(leader *recording.Thread) bool
	endStep()
}

// nameLength is how much of a process's name the kernel keeps.
const nameLength = 15

type byName struct {
	name string
	// also is a further condition, or nil.
	also func(*recording.Thread) bool
}

func (byName) take(*recording.Run, *recording.Slice) {}
func (byName) endStep()                              {}

func (n byName) has(leader *recording.Thread) bool {
	return leader.Process == n.name[:min(len(n.name), nameLength)] && (n.also == nil || n.also(leader))
}

// byGroup selects the processes that were in a cgroup at some time in the step.
type byGroup struct {
	list    func() []int
	latest  []int
	members map[int]bool
}

func newByGroup(list func() []int) *byGroup { return &byGroup{list: list, members: map[int]bool{}} }

func (g *byGroup) has(leader *recording.Thread) bool { return g.members[leader.PID] }

func (g *byGroup) take(run *recording.Run, slice *recording.Slice) {
	g.latest = g.list()
	g.addLatest()
	// A process that was gone before the list was read belongs where its parent does. Its birth is
	// a wait of no length that the parent ended. Entries come by thread, and so parents first.
	for _, t := range slice.Times {
		born := t.State == recording.Blocked && t.Wake == recording.WakeTask && t.Duration == 0
		if child := &run.Threads[t.Thread]; born && child.PID != 0 && child.Start >= slice.Start && child.End != 0 && g.has(&run.Threads[t.Peer]) {
			g.members[child.PID] = true
		}
	}
}

func (g *byGroup) endStep() {
	clear(g.members)
	g.addLatest()
}

func (g *byGroup) addLatest() {
	for _, pid := range g.latest {
		g.members[pid] = true
	}
}

// cgroupMembers finds none in a group that does not exist, since it may yet be made.
func cgroupMembers(path string) func() []int {
	return func() []int {
		pids, _ := collector.CgroupMembers(path)
		return pids
	}
}
