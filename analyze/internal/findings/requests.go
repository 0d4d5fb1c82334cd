package findings

import (
	"lull/analyze/cause"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/threshold"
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
	var was Phrase
	if faster != nil {
		was = say("small-requests.was", "before", faster.Activity.MeanCall())
	}
	return []Finding{{
		ID: "small-requests", Causes: []cause.Cause{cause.Syscall, cause.FS, cause.User, cause.CPUOther, cause.Sched, cause.GetPages, cause.FUSE, cause.Wakeup},
		Figures: []Figure{{"calls", calls / s.Wall, perSecond}, {"mean_size", size, inBytes}},
		Says:    say("small-requests.calls", "was", was),
		Actions: inProgram("larger-calls"),
	}}
}

func smallRequests(s, faster *measure.Side) []Finding {
	d := waitedDisk(s)
	if d == nil {
		return nil
	}
	size := d.Transfers().MeanBytes()
	says := say("small-requests")
	if before := measure.ComparableDisk(faster, d); before != nil {
		if size*2 > before.Transfers().MeanBytes() {
			return nil
		}
		says = say("small-requests.shrank", "before", before.Transfers().MeanBytes())
	} else if size > smallRequest {
		return nil
	}
	return []Finding{{
		ID: "small-requests", Subject: d.Name, Causes: requestCauses,
		Figures: []Figure{{"mean_size", size, inBytes}},
		Says:    says,
		Actions: advise(s, "larger-requests"),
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
	says := say("queue-depth")
	if before := measure.ComparableDisk(faster, d); before != nil {
		if depth*2 > before.Depth() {
			return nil
		}
		says = say("queue-depth.fell", "before", before.Depth())
	} else if depth > oneInFlight || d.Transfers().MeanBytes() > largeRequest {
		return nil
	}
	actions := advise(s, "deeper-queue")
	// With a whole request waiting behind each, more from the program would only wait too.
	if l := measure.LatencyOf(s, d, measure.MainOp(s, d)); l.Queued > l.InDevice && l.Queued > threshold.Large*s.Wall {
		says = say("queue-depth.queued", "few", says, "queued", l.Queued/l.Seconds())
		actions = toMeasure("see-queue")
		if slots, known := measure.Setting(s, "queue_depth"); known && slots.Value == "1" {
			actions = onSetting(s, slots.Name, "queue-commands")
		}
	}
	return []Finding{{
		ID: "queue-depth", Subject: d.Name, Causes: requestCauses,
		Figures: []Figure{{"depth", depth, inCount}},
		Says:    says,
		Actions: actions,
	}}
}
