package wording

import (
	"cmp"
	"strconv"
	"strings"

	"lull/analyze/internal/measure"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
	"lull/internal/text/units"
	"lull/recording"
)

// count tells of those of a root's counts that grew, or without a side to compare with, that are notable: the first number, and the first bytes.
func count(r, before rootOf) (text string) {
	s, told := r.side, map[string]bool{}
	each, scale := " for each "+strings.TrimSuffix(s.Work.Unit, "s"), 1.0
	if s.Work.Unit == recording.UnitBytes {
		each, scale = " for each GB", 1e9
		if len(s.Run.Command) > 0 && !s.Repeats[0].Clipped && tally.Alike(s.Work.Amount, cmp.Or(before.side, s).Work.Amount, threshold.Same) {
			each, scale = " for each run", s.Work.Amount
		}
	}
	was := map[string]float64{}
	if before.side != nil {
		for _, c := range measure.CountsOf(before.side, r.Root) {
			was[c.What] = c.Value
		}
	}
	for _, c := range measure.CountsOf(s, r.Root) {
		write := map[string]func(float64) string{
			"": mean, "seconds": units.Seconds, recording.UnitBytes: func(bytes float64) string { return units.Amount(bytes, c.Unit) },
		}[c.Unit]
		figure, earlier, tells := write(c.Value*scale), "", c.Notable
		if c.Estimated {
			figure = "~" + write(twoDigits(c.Value*scale))
		} else if figure == "1" {
			figure = "1.0" // it is a mean, and a plural follows
		}
		if before.side != nil {
			// A side on which no calls were counted had some all the same.
			needsCalls := strings.HasSuffix(c.What, " calls") || strings.HasSuffix(c.What, " files")
			earlier, tells = " (was "+write(was[c.What]*scale)+")", c.Value >= threshold.ChangedCount*was[c.What] && (len(before.side.Objects.System) > 0 || !needsCalls)
		}
		if tells && c.Enough && !told[c.Unit] && (text == "" || c.Unit != "seconds") {
			text, told[c.Unit] = text+"; "+figure+" "+c.What+each+earlier+c.More, true
		}
	}
	return text
}

// twoDigits rounds an estimate, whose further digits would claim more than is known.
func twoDigits(value float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'e', 1, 64), 64)
	return rounded
}
