package wording

import (
	"cmp"
	"slices"

	"lull/analyze/action"
	"lull/analyze/internal/checks"
	"lull/analyze/internal/compare"
	"lull/analyze/internal/findings"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/settings"
	"lull/recording"
)

// Findings gives those of a side, or of a comparison with it, their words. Of several that then read alike, it keeps the first.
func Findings(s *measure.Side, found []findings.Finding) (worded []findings.Finding) {
	for _, f := range found {
		b := blanks{"subject": f.Subject, "ios": "requests", "Ios": "Requests"}
		if s.Served != nil { // on a server's screen, a request is a client's
			b["ios"], b["Ios"] = "I/Os", "I/Os"
		}
		for _, figure := range f.Figures {
			b[figure.Name] = figure
		}
		b = b.with(f.Says)
		if f.Text = b.fill(words().phrases[cmp.Or(f.Says.Key, f.ID)]); f.Task != "" {
			f.Text = "For " + f.Task + ": " + f.Text
		} else if f.Side != "" {
			f.Text = "In " + f.Side + ": " + f.Text
		}
		for i := range f.Actions {
			f.Actions[i].Action = b.advise(f.Actions[i])
		}
		if f.About != nil {
			f.About.Clause = b.say(f.About.Reason)
		}
		if !slices.ContainsFunc(worded, func(known findings.Finding) bool { return known.ID == f.ID && known.Text == f.Text }) {
			worded = append(worded, f)
		}
	}
	return worded
}

func (b blanks) advise(a findings.Advice) action.Action {
	if entry, known := words().advice[a.Says.Key]; known {
		a.Text, a.TradeOff = b.with(a.Says).fill(entry.Try), b.with(a.Says).fill(entry.Trade)
	}
	if a.Setting != nil {
		a.TradeOff = cmp.Or(words().trades[settings.FamilyOf(recording.Setting{Name: a.Setting.Name}).Name], words().trades["any other"])
	}
	return a.Action
}

// Changes gives their words to the actions that undo some changes.
func Changes(changes []compare.Change) []compare.Change {
	worded := append([]compare.Change{}, changes...)
	for i, change := range worded {
		if change.Action != nil {
			worded[i].Action = new(blanks{}.advise(findings.Undo(change)))
		}
	}
	return worded
}

// Checks gives some checks their words.
func Checks(all []checks.Check) []checks.Check {
	for i := range all {
		c, figures := &all[i], blanks{}.say(all[i].Figures)
		c.Name = words().phrases[c.ID+".name"]
		if c.Text = c.Name + " (" + figures + ")"; c.Verdict == checks.Confirmed {
			c.Text = words().phrases[c.ID+".confirmed"] + ": " + figures + "."
		}
		if c.InBase {
			c.Text = "In base: " + c.Text
		}
	}
	return all
}
