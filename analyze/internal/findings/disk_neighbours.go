package findings

import (
	"fmt"
	"slices"
	"strings"

	"lull/analyze/internal/measure"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
	"lull/internal/text/units"
	"lull/recording"
)

func init() { registerExplainer(60, DiskNeighbours) }

// DiskNeighbours finds other programs that use the workload's disk.
func DiskNeighbours(s, _ *measure.Side) []Finding {
	try := inSurroundings("Stop or move the disk's other users, or limit them (io.max, ionice).", "The other programs get less.")
	main := s.MainDisk
	if main == nil || s.Share(measure.DiskCauses...) < threshold.Noticeable {
		return nil
	}
	for _, d := range s.Disks {
		if !strings.HasPrefix(d.Role+"/", main.Role+"/") {
			continue
		}
		foreignWriteback := slices.Contains(main.Backing, d) && measure.OthersWrote(s, d)
		names, total := map[string]float64{}, 0.0
		for kind, sum := range s.Requests {
			if kind.Device != d.Name {
				continue
			}
			lasting := s.Presence[measure.DiskUser{Device: d.Name, Name: kind.Issuer.Name}] >= threshold.Clear*s.Wall
			if lasting && !measure.Serves(s, kind.Issuer) && measure.IsStranger(kind.Issuer) {
				names[kind.Issuer.Name] += sum.Seconds
			} else if kind.Issuer.Kernel && kind.Op == recording.OpWrite && foreignWriteback {
				names["writeback of others' data"] += sum.Seconds
			} else {
				continue
			}
			total += sum.Seconds
		}
		// Others on a lower disk delay only what reaches it, and the upper one may answer from a cache or a hole.
		if !slices.Contains(main.Backing, d) && d.Transfers().Seconds-measure.Strangers(s, d).Seconds < threshold.Noticeable*s.Wall {
			continue
		}
		if all := d.Transfers().Seconds; total >= threshold.Large*all && total >= threshold.Noticeable*s.Wall {
			return []Finding{{
				ID: "neighbour", Subject: d.Name, Rival: measure.RivalOn(s, d, tally.Ranked(names)[0]), Causes: measure.DiskCauses,
				Figures: []Figure{{"others_share", total / max(all, total), inRatio}},
				Text:    fmt.Sprintf("Others use %s too. Of its requests' time, these have: %s.", d.Name, leaders(names, max(all, total))),
				Actions: try,
			}}
		}
	}
	if foreign := main.Reads.Bytes - s.Activity.DiskRead; !s.Can.Issuers && foreign > max(threshold.Sizeable, s.Activity.DiskRead) {
		return []Finding{{
			ID: "neighbour", Subject: main.Name, Causes: measure.DiskCauses,
			Figures: []Figure{{"others_read", foreign, inBytes}},
			Text: fmt.Sprintf("Others read %s from %s meanwhile. This tier cannot name them.",
				units.Amount(foreign, recording.UnitBytes), main.Name),
			Actions: try,
		}}
	}
	if !s.Can.Issuers && measure.OthersWrote(s, main) {
		return []Finding{{
			ID: "neighbour", Subject: main.Name, Causes: measure.DiskCauses,
			Figures: []Figure{{"written", main.Writes.Bytes, inBytes}},
			Text: fmt.Sprintf("Others wrote about %s to %s meanwhile. This tier cannot name them.",
				units.Amount(main.Writes.Bytes, recording.UnitBytes), main.Name),
			Actions: try,
		}}
	}
	return nil
}
