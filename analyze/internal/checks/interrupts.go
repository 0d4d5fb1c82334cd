package checks

import (
	"lull/analyze/cause"
	"lull/analyze/internal/findings"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
	"lull/recording"
)

const (
	ordinary  = 100e-6 // seconds of delay that a healthy machine has
	late      = 250e-6 // seconds of delay that even a virtual machine's idle CPU does not explain
	saturated = 0.7    // CPUs in interrupts, from which they may bound the workload from elsewhere
)

func timerLateness(s *measure.Side) float64 {
	return tally.Quotient(s.Sum(recording.TimerLateness)*measure.Nanosecond, s.Sum(recording.TimersFired))
}

func wakeLatency(s *measure.Side) float64 { return tally.Quotient(s.WakeupTime, s.Wakeups) }

// interruptLatency takes each wake-up to be as late as the timers are. A late
// interrupt otherwise hides in the wait that it ends.
func interruptLatency(e evidence) (verdict string, figures findings.Phrase) {
	if !e.allHave(func(s *measure.Side) bool {
		return s.Can.Wakers && s.Sum(recording.TimersFired) >= threshold.FewSamples
	}) {
		return Unknown, say("interrupt-latency.unknown")
	}
	figures = say("interrupt-latency", "timers", e.both(timerLateness))
	if e.allHave(func(s *measure.Side) bool { return s.Wakeups > 0 }) {
		figures = say("interrupt-latency.wake-ups", "late", figures, "wake_ups", e.both(wakeLatency))
	}
	delay := timerLateness(e.s) + wakeLatency(e.s)
	excess := delay
	if e.other != nil {
		excess -= timerLateness(e.other) + wakeLatency(e.other)
	}
	verdict = byWeight(e.shareOfSeconds(excess * e.s.Wakeups / max(e.s.Workers, 1)))
	switch {
	case e.other == nil && delay < ordinary:
		return RuledOut, figures
	case verdict == Confirmed && (delay < late || excess < delay/2):
		return Unknown, figures
	case delay*e.s.Wakeups > max(e.s.Workers, 1)*e.s.Wall-e.s.Running:
		// The waits were too short to hold such delays, so a few stalls have raised the mean.
		return Unknown, figures
	}
	return verdict, figures
}

func interruptLoad(e evidence) (verdict string, figures findings.Phrase) {
	if e.allHave(func(s *measure.Side) bool { return s.Can.InterruptTimes }) {
		share := e.weight(cause.IRQ)
		anywhere := (e.s.Sum(recording.TracedIRQTime) + e.s.Sum(recording.TracedSoftIRQTime)) * measure.Nanosecond / e.s.Wall
		if verdict = byWeight(share); verdict == RuledOut && anywhere > saturated {
			return Unknown, say("interrupt-load.elsewhere", "part", e.part(share), "cpus", anywhere)
		}
		return verdict, e.part(share)
	}
	if share := e.weight(cause.IRQ); byWeight(share) == Confirmed {
		return Confirmed, e.part(share)
	}
	return Unknown, say("interrupt-load.unknown")
}

func steal(e evidence) (verdict string, figures findings.Phrase) {
	stolen, measured := e.s.Total(recording.CPUSteal)
	if !measured {
		return Unknown, say("steal.unknown")
	}
	share := e.weight(cause.Steal)
	if byWeight(share) == Confirmed {
		return Confirmed, e.part(share)
	}
	// What is stolen while a CPU wakes, or from the kernel's threads, is not in the ledger.
	stolen *= measure.Nanosecond
	if e.other != nil {
		stolen -= e.other.Sum(recording.CPUSteal) * measure.Nanosecond * e.s.Work.Amount / e.other.Work.Amount
	}
	if most := e.shareOfSeconds(stolen); most >= threshold.Noticeable {
		return Unknown, say("steal.elsewhere", "part", e.part(min(most, 1)))
	}
	return RuledOut, e.part(share)
}
