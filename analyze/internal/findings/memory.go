package findings

import (
	"lull/analyze/internal/measure"
	"lull/analyze/internal/threshold"
	"lull/recording"
)

// tightestMemoryLimit returns the smallest limit on memory, if wanted only of those that usage met.
func tightestMemoryLimit(s *measure.Side, met bool) (tightest *recording.Limit) {
	for i, limit := range s.Run.Limits {
		if limit.Resource == recording.LimitMemory && (!met || s.Count(recording.GroupMemoryHits, limit.Group) > 0) &&
			(tightest == nil || limit.Amount < tightest.Amount) {
			tightest = &s.Run.Limits[i]
		}
	}
	return tightest
}

func memoryLimit(s, _ *measure.Side) []Finding {
	limit := tightestMemoryLimit(s, true)
	if limit == nil || s.Share(measure.MemoryCauses...) < threshold.Noticeable && rereadBytes(s) == 0 {
		return nil
	}
	return []Finding{{
		ID: "limit", Subject: limitPath(*limit), Causes: measure.RereadCauses,
		Figures: []Figure{{"hits", s.Count(recording.GroupMemoryHits, limit.Group), inCount}},
		Says:    say("limit.memory", "limit", *limit),
		Actions: onLimit(*limit, "lift-limit"),
	}}
}

// rereadBytes returns how much the workload read again after it was evicted, or 0 if that is little.
func rereadBytes(s *measure.Side) float64 {
	refaulted := s.Sum(recording.RefaultBytes)
	limit := tightestMemoryLimit(s, true)
	if limit != nil {
		refaulted = max(refaulted, s.Count(recording.GroupRefaultBytes, limit.Group))
	} else if s.Sum(recording.Reclaimed) == 0 {
		return 0 // the pages were evicted before the run
	}
	if again := min(refaulted, s.Activity.DiskRead); again >= threshold.Sizeable && again >= s.Activity.DiskRead/4 {
		return again
	}
	return 0
}

func cacheThrash(s, _ *measure.Side) []Finding {
	again := rereadBytes(s)
	if again == 0 {
		return nil
	}
	return []Finding{{
		ID: "cache-thrash", Causes: measure.RereadCauses,
		Figures: []Figure{{"read_again", again, inBytes}, {"disk_read", s.Activity.DiskRead, inBytes}},
		Actions: inSurroundings("more-memory"),
	}}
}
