//go:build linux

package surroundings

import (
	"testing"
	"time"

	"lull/recording"
	"lull/test/lab"
)

func TestLateCountersStandForTheirWholeSlice(t *testing.T) {
	for counted, want := range map[time.Duration]uint64{time.Second: 600, 600 * time.Millisecond: 1000, time.Millisecond: 600} {
		counts := []recording.Count{{Value: 600}}
		if stretch(counts, counted, time.Second); counts[0].Value != want {
			t.Errorf("600 in %v became %d in a second, want %d", counted, counts[0].Value, want)
		}
	}
}

func TestANewLimitOrCgroupIsSeenAtOnce(t *testing.T) {
	group, other := lab.Cgroup(t, "cpu"), lab.Cgroup(t, "cpu")
	pid := lab.Neighbour(t, "sleeper", "sleep", "600")
	group.Set("cgroup.procs", pid)
	b := recording.NewBuilder(recording.Info{})
	b.Thread(recording.Thread{PID: pid})
	b.Run.Slices = []recording.Slice{{End: time.Second}}
	all := func(*recording.Thread) bool { return true }
	s := Find(b.Run, &b.Run.Slices[0], all)
	defer s.Close()
	quota := func() (cpus float64) {
		s.Cut(b.Run, &b.Run.Slices[0], all)
		for _, limit := range s.Pick(b.Run, all).Limits {
			if limit.Group == group.Path {
				cpus = limit.Amount
			}
		}
		return cpus
	}
	before := quota()
	group.LimitCPU(0.5)
	time.Sleep(time.Second) // limits are reread that often
	if after := quota(); before != 0 || after != 0.5 || s.Outdated() {
		t.Errorf("the quota was %v and is %v; outdated: %v", before, after, s.Outdated())
	}
	if other.Set("cgroup.procs", pid); !s.Outdated() {
		t.Error("a move went unnoticed")
	}
}
