package checks_test

import (
	"slices"
	"testing"
	"time"

	"lull/analyze"
	"lull/recording"
	"lull/test/scene"
)

// woken waits 200 times a slice, on a machine whose timers are late by some time.
func woken(tier recording.Tier, bytes uint64, late time.Duration) *scene.Scene {
	return scene.Reader{Tier: tier, Bytes: bytes, Wait: 80 * scene.MS, Spare: 2 * scene.MS, Also: func(a scene.Actor) {
		a.Add(recording.Time{State: recording.Waking, Duration: 2 * scene.MS, Count: 200})
		a.Count(recording.TimersFired, "", 50)
		a.Count(recording.TimerLateness, "", 50*float64(late))
	}}.Scene()
}

func interrupted(tier recording.Tier, d time.Duration) *scene.Scene {
	return scene.Reader{Tier: tier, Spare: d, Also: func(a scene.Actor) { a.Add(recording.Time{State: recording.Interrupted, Duration: d}) }}.Scene()
}

func faulting(tier recording.Tier, flags recording.Flags) *scene.Scene {
	return scene.Reader{Tier: tier, Spare: 50 * scene.MS, Also: func(a scene.Actor) {
		a.Add(recording.Time{State: recording.Blocked, Duration: 50 * scene.MS, Stack: a.Stack(scene.OnFault), Flags: flags})
		a.Did(recording.Activity{MajorFaults: 100}).Count(recording.SwapIns, "", 0)
	}}.Scene()
}

func TestChecks(t *testing.T) {
	const ebpf, proc = recording.TierEBPF, recording.TierProc
	const confirmed, ruledOut, unknown = analyze.Confirmed, analyze.RuledOut, analyze.Unknown
	disk := func(bytes, requests uint64) *scene.Scene {
		return scene.Reader{Bytes: bytes * scene.MiB, Wait: 80 * scene.MS, Requests: requests}.Scene()
	}
	thinking := scene.Reader{Bytes: 10 * scene.MiB, Wait: 90 * scene.MS, Stack: scene.OnSleep, Requests: 100, Busy: 8 * scene.MS}.Scene()
	locked := scene.Reader{Bytes: 4 * scene.MiB, Wait: 90 * scene.MS, Stack: scene.OnFileLock, Requests: 100, Busy: scene.MS}.Scene()
	stolenElsewhere := scene.Reader{Also: func(a scene.Actor) { a.Count(recording.CPUSteal, "1", float64(50*scene.MS)) }}.Scene()
	for _, c := range []struct {
		id, want   string
		base, next *scene.Scene
	}{
		{"interrupt-latency", confirmed, nil, woken(ebpf, 10*scene.MiB, 350*scene.US)},
		{"interrupt-latency", ruledOut, nil, woken(ebpf, 10*scene.MiB, 5*scene.US)},
		{"interrupt-latency", unknown, nil, woken(ebpf, 10*scene.MiB, 2*scene.MS)},
		{"interrupt-latency", unknown, nil, woken(proc, 10*scene.MiB, 5*scene.US)},
		{"interrupt-latency", unknown, nil, scene.Reader{}.Scene()},
		{"interrupt-latency", confirmed, woken(ebpf, 100*scene.MiB, 5*scene.US), woken(ebpf, 10*scene.MiB, 350*scene.US)},
		{"interrupt-latency", ruledOut, woken(ebpf, 100*scene.MiB, 350*scene.US), woken(ebpf, 10*scene.MiB, 350*scene.US)},
		{"interrupt-load", confirmed, nil, interrupted(ebpf, 40*scene.MS)},
		{"interrupt-load", ruledOut, nil, interrupted(ebpf, scene.MS)},
		{"interrupt-load", unknown, nil, interrupted(proc, 0)},
		{"paging", confirmed, nil, faulting(ebpf, recording.CodeFault)},
		{"paging", ruledOut, nil, faulting(ebpf, 0)},
		{"paging", unknown, nil, faulting(proc, 0)},
		{"paging", ruledOut, nil, scene.Reader{Tier: proc}.Scene()},
		{"device-slower", confirmed, disk(100, 1000), disk(25, 250)},
		{"device-slower", ruledOut, disk(100, 1000), thinking},
		{"device-slower", unknown, disk(100, 100), disk(4, 1000)},
		{"device-slower", unknown, nil, disk(100, 1000)},
		{"more-requests", confirmed, disk(100, 100), disk(4, 1000)},
		{"more-requests", ruledOut, disk(100, 1000), disk(25, 250)},
		{"more-requests", unknown, disk(100, 100), locked},
		{"more-requests", unknown, scene.Reader{}.Scene(), disk(4, 1000)},
		{"steal", confirmed, nil, scene.Robbed(40 * scene.MS)},
		{"steal", ruledOut, nil, scene.Robbed(0)},
		{"steal", unknown, nil, stolenElsewhere},
		{"steal", unknown, nil, scene.Reader{}.Scene()},
	} {
		t.Run(c.id+" "+c.want, func(t *testing.T) {
			checks := scene.Explain(t, c.next).Checks
			if c.base != nil {
				checks = scene.Compare(t, c.base, c.next).Checks
			}
			if got := checks[slices.IndexFunc(checks, func(check analyze.Check) bool { return check.ID == c.id })]; got.Verdict != c.want {
				t.Errorf("got %v", got)
			}
		})
	}
}
