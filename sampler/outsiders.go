//go:build linux

package sampler

import (
	"slices"
	"time"

	"lull/recording"
	"lull/sampler/internal/cgroups"
	"lull/sampler/internal/kfile"
	"lull/sampler/internal/storage"
)

// maxOutsiders is how many programs outside the workload are described. Past it, one that has long been quiet gives way.
const maxOutsiders = 32

// An outsider is a process that the workload's waits lead to. Its disks and limits are kept apart from the workload's.
type outsider struct {
	pid        int
	born       uint64
	member     cgroups.Member
	storage    *storage.Finder
	scheduling scheduling
	looks      backoff
	active     time.Duration
}

// observeAwaited looks at the outsiders that the tier watched in a slice, and at those that kept a disk busy.
func (s *Sampler) observeAwaited(slice *recording.Slice) {
	var last recording.ThreadID
	observe := func(id recording.ThreadID) {
		thread := &s.builder.Run.Threads[id]
		if id == last || thread.Role() != recording.RoleOutsider || thread.PID <= 0 {
			return
		}
		last = id
		if o := s.observeOutsider(thread.PID); o != nil && thread.Cgroup == "" {
			thread.Cgroup = o.member.Path
		}
	}
	for _, span := range slice.Spans {
		observe(span.Thread)
	}
	for _, requests := range slice.Requests {
		if requests.Latency > slice.Length()/10 {
			observe(requests.Issuer)
		}
	}
	for _, o := range s.outsiders {
		o.storage.CountRequests(slice, func(t *recording.Thread) bool { return t.PID == o.pid })
	}
}

// ObserveOutsiders is Observe for processes that the workload waits for. They are described in the run's Outsiders.
func (s *Sampler) ObserveOutsiders(pids []int) {
	for _, pid := range pids {
		s.observeOutsider(pid)
	}
}

// observeOutsider returns nil if there is no room for the process.
func (s *Sampler) observeOutsider(pid int) *outsider {
	now := s.now()
	o := s.findOutsider(pid, now)
	if o == nil {
		return nil
	}
	if o.active = now; now < o.looks.due {
		return o
	}
	folder := s.folderOf(pid)
	text := kfile.Text(folder + "/cgroup")
	stat, ok := parseStat(kfile.Text(folder + "/stat"))
	if reused := o.born != 0 && o.born != stat.born; ok && !reused {
		o.born = stat.born
		s.mounts.Refresh()
		s.cgroups.Place(&o.member, text, stat.exiting, now)
		o.scheduling.look(pid, folder, stat)
		o.storage.Look(folder, o.looks.turns)
	}
	o.looks.postpone(now, longestFilesRest)
	return o
}

func (s *Sampler) findOutsider(pid int, now time.Duration) *outsider {
	if at := slices.IndexFunc(s.outsiders, func(o *outsider) bool { return o.pid == pid }); at >= 0 {
		return s.outsiders[at]
	}
	if len(s.outsiders) == maxOutsiders {
		quiet := slices.IndexFunc(s.outsiders, func(o *outsider) bool { return now-o.active > forgetAfter })
		if quiet < 0 {
			return nil
		}
		s.outsiders = slices.Delete(s.outsiders, quiet, quiet+1)
	}
	o := &outsider{pid: pid, member: cgroups.Member{Outside: true}, storage: storage.New(s.builder, s.mounts, s.sys)}
	s.outsiders = append(s.outsiders, o)
	return o
}

func (s *Sampler) describeOutsiders() (all []recording.Outsider) {
	for _, o := range s.outsiders {
		if o.born == 0 {
			continue // it was gone before the first look
		}
		devices, ofDevices := o.storage.Describe()
		limits, ofGroups := o.member.Describe(devices)
		all = append(all, recording.Outsider{
			PID: o.pid, Devices: devices, Limits: limits, Settings: slices.Concat(o.scheduling.settings(), ofGroups, ofDevices),
		})
	}
	return all
}
