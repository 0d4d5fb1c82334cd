package findings

import (
	"path"

	"lull/analyze/cause"
	"lull/analyze/internal/compare"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/settings"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
	"lull/recording"
)

func limitPath(limit recording.Limit) string { return path.Join(limit.Group, limit.Name) }

func cgroupLimits(s, _ *measure.Side) (all []Finding) {
	for _, limit := range tally.RankedBy(s.Limits, limitPath) {
		share := s.Limits[limit] / s.Wall
		if share < threshold.Noticeable {
			continue
		}
		explains := cause.IOLimit
		if limit.Resource == recording.LimitCPU {
			explains = cause.Quota
		}
		all = append(all, Finding{
			ID: "limit", Subject: limitPath(limit), Causes: []cause.Cause{explains},
			Figures: []Figure{{"share", share, inRatio}},
			Says:    say("limit", "limit", limit),
			Actions: savingAtMost(share, onLimit(limit, "lift-limit")),
		})
	}
	return all
}

// unlimited is what lifts a limit, for those that are safe to lift.
var unlimited = map[string]string{"cpu.max": "max", "cpu.cfs_quota_us": "-1"}

func onLimit(limit recording.Limit, key string) []Advice {
	return []Advice{{settings.Advise(recording.Setting{Name: limit.Name, Value: limit.Value, Path: limitPath(limit)}, unlimited[limit.Name]), say(key, "limit", limit)}}
}

// sharedLimits finds a limit that holds both sides, which is why a change to anything else shows nothing.
func sharedLimits(c *compare.Comparison) []Finding {
	if c.Changed() || len(cgroupLimits(c.Base, nil)) == 0 {
		return nil
	}
	return cgroupLimits(c.Next, nil)
}
