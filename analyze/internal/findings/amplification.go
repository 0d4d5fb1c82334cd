package findings

import (
	"lull/analyze/cause"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
	"lull/recording"
)

const (
	leastAmplification  = 3  // times the bytes asked for; metadata and a journal explain less
	mostRequestsPerCall = 20 // requests; with more, the calls are not what asks for the data
)

func amplification(s, faster *measure.Side) []Finding {
	d := waitedDisk(s)
	if d == nil && s.Activity.DiskRead >= s.Activity.Written { // a writer's pages are for its own data
		d = costlyDisk(s, fillCauses)
	}
	if d == nil {
		return nil
	}
	verb, try, excess := say("amplification.read"), onSetting(s, "read_ahead_kb", "less-readahead"), readExcess
	traffic, calls := func(s *measure.Side) float64 { return s.Activity.DiskRead }, s.Activity.ReadCalls
	if s.Share(cause.Write, cause.Sync) > s.Share(cause.Read) {
		verb, try, excess = say("amplification.wrote"), advise(s, "whole-blocks"), writeExcess
		traffic, calls = ownWrites, s.Activity.WriteCalls
	}
	moved := traffic(s)
	if s.Repeats[0].Preferred == measure.SourceDevice || s.UncountedWait > s.CountedWait || calls*mostRequestsPerCall < d.Transfers().Count {
		// No counter shows what mapped files and rings asked for, but the other side did the same job.
		if faster == nil || moved < threshold.Sizeable || traffic(faster) < threshold.LeastBytes || moved/s.Work.Amount < leastAmplification*traffic(faster)/faster.Work.Amount ||
			s.Work.Source != measure.SourceDeclared && s.Work.Source != measure.SourceRun {
			return nil
		}
		return []Finding{{
			ID: "amplification", Subject: d.Name, Causes: fillCauses,
			Figures: []Figure{{"amplification", moved / s.Work.Amount / traffic(faster) * faster.Work.Amount, inRatio}},
			Says:    say("amplification.relative", "verb", verb),
			Actions: try,
		}}
	}
	if moved < threshold.Sizeable || excess(s) < leastAmplification || faster != nil && excess(s) < 2*excess(faster) {
		return nil
	}
	return []Finding{{
		ID: "amplification", Subject: d.Name, Causes: fillCauses,
		Figures: []Figure{{"moved", moved, inBytes}, {"amplification", excess(s), inRatio}},
		Says:    say("amplification", "verb", verb),
		Actions: try,
	}}
}

func readExcess(s *measure.Side) float64 { return tally.Quotient(s.Activity.DiskRead, s.Activity.Read) }

func writeExcess(s *measure.Side) float64 { return tally.Quotient(ownWrites(s), s.Activity.Written) }

// ownWrites returns the bytes written to the main disk, less those that other programs issued or that no window saw.
func ownWrites(s *measure.Side) float64 {
	d := s.MainDisk
	if d == nil {
		return 0
	}
	bytes := d.Writes.Bytes - measure.Unseen(s, d, recording.OpWrite).Bytes
	for kind, sum := range s.Requests {
		if d.Took(kind) && kind.Op == recording.OpWrite && measure.IsStranger(kind.Issuer) {
			bytes -= sum.Bytes
		}
	}
	return bytes
}
