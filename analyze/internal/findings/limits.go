package findings

import (
	"fmt"
	"path"
	"strings"

	"lull/analyze/action"
	"lull/analyze/cause"
	"lull/analyze/internal/compare"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/settings"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
	"lull/internal/text/owner"
	"lull/internal/text/units"
	"lull/recording"
)

func limitPath(limit recording.Limit) string { return path.Join(limit.Group, limit.Name) }

func describeLimit(limit recording.Limit) string {
	amount := ""
	switch limit.Resource {
	case recording.LimitCPU:
		amount = units.Number(limit.Amount) + " CPUs"
	case recording.LimitMemory:
		amount = units.Size(limit.Amount)
	case recording.LimitReadBytes, recording.LimitWriteBytes:
		amount = units.Rate(limit.Amount, recording.UnitBytes) + " on " + limit.Device
	case recording.LimitReadOps, recording.LimitWriteOps:
		amount = units.Rate(limit.Amount, "requests") + " on " + limit.Device
	}
	text := fmt.Sprintf("%s is %s (%s) in %s", limit.Name, limit.Value, amount, limit.Group)
	if asked, known := owner.LimitOf(limit); known {
		return asked.String() + ", so " + text
	}
	return text
}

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
			Text:    fmt.Sprintf("A cgroup limit holds it for %s of the time: %s.", units.Percent(share), describeLimit(limit)),
			Actions: savingAtMost(share, onLimit(limit, "Raise or lift the limit in "+limitPath(limit))),
		})
	}
	return all
}

// unlimited is what lifts a limit, for those that are safe to lift.
var unlimited = map[string]string{"cpu.max": "max", "cpu.cfs_quota_us": "-1"}

func onLimit(limit recording.Limit, text string) []action.Action {
	if asked, known := owner.LimitOf(limit); known {
		text = strings.Replace(text, "the limit in "+limitPath(limit), asked.Key+" of "+asked.Of+", "+asked.How, 1)
	}
	return []action.Action{settings.Advise(text, recording.Setting{Name: limit.Name, Value: limit.Value, Path: limitPath(limit)}, unlimited[limit.Name])}
}

// sharedLimits finds a limit that holds both sides, which is why a change to anything else shows nothing.
func sharedLimits(c *compare.Comparison) []Finding {
	if c.Changed() || len(cgroupLimits(c.Base, nil)) == 0 {
		return nil
	}
	return cgroupLimits(c.Next, nil)
}
