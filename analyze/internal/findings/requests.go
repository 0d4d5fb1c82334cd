package findings

import (
	"fmt"

	"lull/analyze/cause"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/threshold"
	"lull/internal/text/units"
)

const (
	smallCall    = 2 << 10   // bytes; below it, entering the kernel costs more than copying
	frequent     = 20_000    // calls a second; fewer cost little whatever their size
	smallRequest = 16 << 10  // bytes; below it, a request's fixed cost outweighs its transfer
	largeRequest = 128 << 10 // bytes; a larger request keeps a device busy by itself
)

func smallCalls(s, faster *measure.Side) []Finding {
	calls, size := s.Activity.ReadCalls+s.Activity.WriteCalls, s.Activity.MeanCall()
	shrank := faster != nil && size*4 <= faster.Activity.MeanCall() && faster.Work.Source != measure.SourceDevice
	if calls < threshold.FewEvents || calls/s.Wall < frequent || !shrank && (size > smallCall || faster != nil) {
		return nil
	}
	return []Finding{{
		ID: "small-requests", Causes: []cause.Cause{cause.Syscall, cause.FS, cause.User, cause.CPUOther, cause.Sched, cause.GetPages, cause.FUSE, cause.Wakeup},
		Figures: []Figure{{"calls", calls / s.Wall, perSecond}, {"mean_size", size, inBytes}},
		Text: fmt.Sprintf("It makes %s reads and writes a second, of %s each%s.", units.Number(calls/s.Wall), units.Size(size),
			was(faster, func(o *measure.Side) string { return units.Size(o.Activity.MeanCall()) })),
		Actions: inProgram("Read and write in larger pieces, such as 64 KiB or more.", largerBuffers),
	}}
}

func smallRequests(s, faster *measure.Side) []Finding {
	d := waitedDisk(s)
	if d == nil {
		return nil
	}
	size := d.Transfers().MeanBytes()
	text := fmt.Sprintf("%s to %s are small: %s on average.", capital(ios(s)), d.Name, units.Size(size))
	if before := measure.ComparableDisk(faster, d); before != nil {
		if size*2 > before.Transfers().MeanBytes() {
			return nil
		}
		text = fmt.Sprintf("%s to %s shrank from %s to %s.", capital(ios(s)), d.Name, units.Size(before.Transfers().MeanBytes()), units.Size(size))
	} else if size > smallRequest {
		return nil
	}
	return []Finding{{
		ID: "small-requests", Subject: d.Name, Causes: requestCauses,
		Figures: []Figure{{"mean_size", size, inBytes}},
		Text:    text,
		Actions: advise(s, "Make larger "+ios(s)+", or more of them at once.", largerBuffers),
		Aside:   commitsOften(s), // each commit is as large as the program makes it
	}}
}

func shallowQueue(s, faster *measure.Side) []Finding {
	d := waitedDisk(s)
	if d == nil {
		return nil
	}
	if commitsOften(s) || movesMore(s, faster) {
		return nil // each commit must end before the next, whatever the queue would take
	}
	depth := d.Depth()
	text := fmt.Sprintf("%s has only %.1f %s in flight while it is busy.", d.Name, depth, ios(s))
	if before := measure.ComparableDisk(faster, d); before != nil {
		if depth*2 > before.Depth() {
			return nil
		}
		text = fmt.Sprintf("%s in flight on %s fell from %.1f to %.1f.", capital(ios(s)), d.Name, before.Depth(), depth)
	} else if depth > oneInFlight || d.Transfers().MeanBytes() > largeRequest {
		return nil
	}
	actions := advise(s, "Keep more "+ios(s)+" in flight, with a deeper queue or more threads.", largerBuffers)
	// With a whole request waiting behind each, more from the program would only wait too.
	if l := measure.LatencyOf(s, d, measure.MainOp(s, d)); l.Queued > l.InDevice && l.Queued > threshold.Large*s.Wall {
		text += fmt.Sprintf(" More are waiting: %s of their time is spent in the queue before the device.", units.Percent(l.Queued/l.Seconds()))
		actions = toMeasure("See what holds requests back in " + d.Name + ": its scheduler, or how many its driver takes at once.")
		if slots, known := measure.Setting(s, "queue_depth"); known && slots.Value == "1" {
			actions = onSetting(s, slots.Name, "Raise queue_depth of "+d.Name+", which is 1, if the device can queue commands.")
		}
	}
	return []Finding{{
		ID: "queue-depth", Subject: d.Name, Causes: requestCauses,
		Figures: []Figure{{"depth", depth, inCount}},
		Text:    text,
		Actions: actions,
	}}
}
