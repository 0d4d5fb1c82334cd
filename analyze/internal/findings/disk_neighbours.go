package findings

import (
	"slices"

	"lull/analyze/internal/measure"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
	"lull/recording"
)

const othersWriteback = "writeback of others' data"

// DiskNeighbours finds other programs that use the workload's disk.
func DiskNeighbours(s, _ *measure.Side) []Finding {
	main := s.MainDisk
	if main == nil || s.Share(measure.DiskCauses...) < threshold.Noticeable {
		return nil
	}
	for _, d := range main.Stack() {
		// No cache lies between the main disk and the first devices beneath it that make requests.
		direct := slices.ContainsFunc(main.Backing, func(backing *measure.Disk) bool { return slices.Contains(d.Stack(), backing) })
		foreignWriteback := direct && measure.OthersWrote(s, d)
		names, total, all := map[string]float64{}, 0.0, d.Transfers().Seconds
		all = max(0, all-measure.Unseen(s, d, recording.OpRead, recording.OpWrite).Seconds)
		for kind, sum := range s.Requests {
			if !d.Took(kind) {
				continue
			}
			lasting := s.Presence[measure.DiskUser{Device: kind.Device, Name: kind.Issuer.Name}] >= threshold.Clear*s.Wall
			if lasting && !measure.Serves(s, kind.Issuer) && measure.IsStranger(kind.Issuer) {
				names[kind.Issuer.Name] += sum.Seconds
			} else if kind.Issuer.Kernel && kind.Op == recording.OpWrite && foreignWriteback {
				names[othersWriteback] += sum.Seconds
			} else {
				continue
			}
			total += sum.Seconds
		}
		// Others on a lower disk delay only what reaches it, and the upper one may answer from a cache or a hole.
		if !direct && d.Transfers().Seconds-measure.Strangers(s, d).Seconds < threshold.Noticeable*s.Wall {
			continue
		}
		if total >= threshold.Large*all && total >= threshold.Noticeable*s.Wall {
			return []Finding{{
				ID: "neighbour", Subject: d.Name, Rival: measure.RivalOn(s, d, tally.Ranked(names)[0]), Causes: measure.DiskCauses,
				Figures: []Figure{{"others_share", total / max(all, total), inRatio}},
				Says:    say("neighbour.disk", "others", leaders(names, max(all, total))),
				Actions: onDiskNeighbours(s, d, names),
			}}
		}
	}
	if foreign := main.Reads.Bytes - s.Activity.DiskRead; !s.Can.Issuers && foreign > max(threshold.Sizeable, s.Activity.DiskRead) {
		return []Finding{{
			ID: "neighbour", Subject: main.Name, Causes: measure.DiskCauses,
			Figures: []Figure{{"others_read", foreign, inBytes}},
			Says:    say("neighbour.reads"),
			Actions: nameTheOthers(),
		}}
	}
	if !s.Can.Issuers && measure.OthersWrote(s, main) {
		return []Finding{{
			ID: "neighbour", Subject: main.Name, Causes: measure.DiskCauses,
			Figures: []Figure{{"written", main.Writes.Bytes, inBytes}},
			Says:    say("neighbour.writes"),
			Actions: nameTheOthers(),
		}}
	}
	return nil
}
