package analyze_test

import (
	"slices"
	"testing"
	"time"

	"lull/analyze"
	"lull/recording"
)

// woken waits 200 times a slice, on a machine whose timers are late by some time.
func woken(tier recording.Tier, bytes uint64, late time.Duration) *scene {
	return reader{tier: tier, bytes: bytes, wait: 80 * ms, spare: 2 * ms, also: func(a actor) {
		a.add(recording.Time{State: recording.Waking, Duration: 2 * ms, Count: 200})
		a.count(recording.TimersFired, "", 50)
		a.count(recording.TimerLateness, "", 50*float64(late))
	}}.scene()
}

func interrupted(tier recording.Tier, d time.Duration) *scene {
	return reader{tier: tier, spare: d, also: func(a actor) { a.add(recording.Time{State: recording.Interrupted, Duration: d}) }}.scene()
}

func faulting(tier recording.Tier, flags recording.Flags) *scene {
	return reader{tier: tier, spare: 50 * ms, also: func(a actor) {
		a.add(recording.Time{State: recording.Blocked, Duration: 50 * ms, Stack: a.stack(onFault), Flags: flags})
		a.did(recording.Activity{MajorFaults: 100}).count(recording.SwapIns, "", 0)
	}}.scene()
}

func TestChecks(t *testing.T) {
	const ebpf, proc = recording.TierEBPF, recording.TierProc
	const confirmed, ruledOut, unknown = analyze.Confirmed, analyze.RuledOut, analyze.Unknown
	disk := func(bytes, requests uint64) *scene {
		return reader{bytes: bytes * mib, wait: 80 * ms, requests: requests}.scene()
	}
	thinking := reader{bytes: 10 * mib, wait: 90 * ms, stack: onSleep, requests: 100, busy: 8 * ms}.scene()
	stolenElsewhere := reader{also: func(a actor) { a.count(recording.CPUSteal, "1", float64(50*ms)) }}.scene()
	for _, c := range []struct {
		id, want   string
		base, next *scene
	}{
		{"interrupt-latency", confirmed, nil, woken(ebpf, 10*mib, 350*us)},
		{"interrupt-latency", ruledOut, nil, woken(ebpf, 10*mib, 5*us)},
		{"interrupt-latency", unknown, nil, woken(ebpf, 10*mib, 2*ms)},
		{"interrupt-latency", unknown, nil, woken(proc, 10*mib, 5*us)},
		{"interrupt-latency", unknown, nil, reader{}.scene()},
		{"interrupt-latency", confirmed, woken(ebpf, 100*mib, 5*us), woken(ebpf, 10*mib, 350*us)},
		{"interrupt-latency", ruledOut, woken(ebpf, 100*mib, 350*us), woken(ebpf, 10*mib, 350*us)},
		{"interrupt-load", confirmed, nil, interrupted(ebpf, 40*ms)},
		{"interrupt-load", ruledOut, nil, interrupted(ebpf, ms)},
		{"interrupt-load", unknown, nil, interrupted(proc, 0)},
		{"paging", confirmed, nil, faulting(ebpf, recording.CodeFault)},
		{"paging", ruledOut, nil, faulting(ebpf, 0)},
		{"paging", unknown, nil, faulting(proc, 0)},
		{"paging", ruledOut, nil, reader{tier: proc}.scene()},
		{"device-slower", confirmed, disk(100, 1000), disk(25, 250)},
		{"device-slower", ruledOut, disk(100, 1000), thinking},
		{"device-slower", unknown, disk(100, 100), disk(4, 1000)},
		{"device-slower", unknown, nil, disk(100, 1000)},
		{"more-requests", confirmed, disk(100, 100), disk(4, 1000)},
		{"more-requests", ruledOut, disk(100, 1000), disk(25, 250)},
		{"more-requests", unknown, reader{}.scene(), disk(4, 1000)},
		{"steal", confirmed, nil, robbed(40 * ms)},
		{"steal", ruledOut, nil, robbed(0)},
		{"steal", unknown, nil, stolenElsewhere},
		{"steal", unknown, nil, reader{}.scene()},
	} {
		t.Run(c.id+" "+c.want, func(t *testing.T) {
			checks := explain(t, c.next).Checks
			if c.base != nil {
				checks = compare(t, c.base, c.next).Checks
			}
			if got := checks[slices.IndexFunc(checks, func(check analyze.Check) bool { return check.ID == c.id })]; got.Verdict != c.want {
				t.Errorf("got %v", got)
			}
		})
	}
}
