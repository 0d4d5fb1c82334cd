//go:build linux

package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"lull/analyze"
	"lull/internal/experiment/prove"
	"lull/internal/render/doc"
	"lull/internal/text/plain"
	"lull/internal/text/units"
	"lull/internal/tunable"
)

func planDocument(s *prove.Session, plan prove.Plan) *doc.Document {
	d := &doc.Document{Summary: s.Result().Summary}
	for _, change := range plan.Changes {
		items := []string{change.Path, change.Base + " -> " + change.New}
		if change.PredictedChange != nil {
			items[1] += ", which can gain at most " + doc.Change(*change.PredictedChange)
		}
		if change.TradeOff != "" {
			items = append(items, change.TradeOff)
		}
		addSections(d, doc.Section{Label: "Plan", Items: items, Commands: items[:1]})
	}
	times := fmt.Sprintf("at most %d times", 2*(s.Trial.MaxPairs+s.Trial.Warmup))
	how := []string{"Each trial runs the command " + times + ", half of them with the change."}
	if s.Command == nil {
		how[0] = fmt.Sprintf("Each trial watches it for %v %s, half of them with the change.", s.Target.Duration, times)
	}
	if len(plan.Evict) > 0 {
		how = append(how, "As at the first run, these are kept out of the page cache before each: "+plain.List(plan.Evict)+".")
	}
	addSections(d, doc.Section{Label: "How", Items: how})
	back := []string{"Each setting is put back after each run, and at once if Lull is killed or stopped. If its whole cgroup is killed, run lull prove --undo."}
	for _, change := range plan.Changes {
		if caveat := caveats[filepath.Base(change.Path)]; caveat != "" && !slices.Contains(back, caveat) && (s.Command == nil || change.Path != tunable.Affinity) {
			back = append(back, caveat)
		}
	}
	addSections(d, doc.Section{Label: "Undo", Items: back})
	return d
}

const memoryCaveat = "The memory limit stays raised if the cgroup outgrows the old one, which would then kill a process."

// caveats say what else a trial of a setting does.
var caveats = map[string]string{
	"memory.max": memoryCaveat, "memory.limit_in_bytes": memoryCaveat,
	"read_ahead_kb":  "A file that is opened during a trial keeps that readahead until it is closed.",
	tunable.Affinity: "To find the children that inherit the CPUs, Lull meanwhile sets the service's RLIMIT_LOCKS, which limits nothing.",
}

func addSections(d *doc.Document, sections ...doc.Section) {
	d.Blocks = append(d.Blocks, doc.Block{Sections: sections})
}

// resultDocument tells of the trials. complete is false if an error ended them.
func resultDocument(s *prove.Session, complete bool) *doc.Document {
	result := s.Result()
	d := &doc.Document{Summary: proveVerdict(result, complete)}
	for _, trial := range result.Trials {
		addSections(d, trialSections(trial, s.Trial.Options.Margin)...)
	}
	for _, skip := range result.Skipped {
		addSections(d, doc.Section{Label: "Skipped", Items: []string{skip.Setting + ": " + skip.Reason + "."}})
	}
	if result.AB != "" && best(result) == nil {
		items := slices.Concat(result.Program, []string{"That is a change to the program. Once it is made, this tests it:", result.AB})
		addSections(d, doc.Section{Label: "Program", Items: items, Commands: []string{result.AB}})
	}
	return d
}

// best returns the confirmed trial that gained most, or nil.
func best(result *prove.Result) (found *prove.Trial) {
	for i, trial := range result.Trials {
		if trial.Outcome == prove.Confirmed && (found == nil || trial.ThroughputChange > found.ThroughputChange) {
			found = &result.Trials[i]
		}
	}
	return found
}

func proveVerdict(result *prove.Result, complete bool) []string {
	if len(result.Trials) == 0 {
		return append([]string{"There is no setting that Lull can test."}, result.Summary...)
	}
	lines := []string{"Refuted: nothing that was tried helps."}
	if trial := best(result); trial != nil {
		lines[0] = fmt.Sprintf("Confirmed: with %s = %s, throughput is %s times as high.", filepath.Base(trial.Path), trial.New, units.Number(1+trial.ThroughputChange))
	} else if slices.ContainsFunc(result.Trials, func(trial prove.Trial) bool { return trial.Outcome == prove.Unclear }) {
		lines[0] = "Unclear: no gain was confirmed, and not all was refuted."
	}
	if complete {
		lines = append(lines, "Every setting is as it was.")
	}
	return lines
}

func trialSections(trial prove.Trial, margin float64) []doc.Section {
	outcome := trial.Outcome
	if trial.Outcome == prove.Refuted && trial.Verdict == analyze.Slower {
		outcome += ", as it is slower"
	} else if trial.Outcome == prove.Refuted {
		outcome += ", as it gains under " + units.Percent(margin)
	}
	measured := doc.Change(trial.ThroughputChange)
	if trial.Interval != nil {
		measured += " (" + doc.ChangeRange(trial.Interval) + ")"
	}
	gain := []string{fmt.Sprintf("measured %s in %d pairs: %s -> %s", measured, trial.Pairs,
		units.Rate(trial.BaseThroughput, trial.Unit), units.Rate(trial.NewThroughput, trial.Unit))}
	if trial.PredictedChange != nil {
		gain = append(gain, "predicted at most "+doc.Change(*trial.PredictedChange))
	}
	sections := []doc.Section{
		{Label: "Trial", Items: []string{trial.Path, trial.Base + " -> " + trial.New + ": " + outcome}, Commands: []string{trial.Path}},
		{Label: "Gain", Items: gain},
	}
	if trial.Reason != "" {
		sections = append(sections, doc.Section{Label: doc.Why, Items: []string{trial.Reason}})
	}
	if trial.Keep == nil {
		return sections
	}
	now := doc.Section{Label: "Now"}
	for _, root := range trial.Roots {
		now.Items = append(now.Items, units.Percent(root.Share)+" "+root.Text)
	}
	lines := strings.Split(trial.Keep.Line, "\n")
	if !trial.Keep.Lasts {
		return append(sections, now, doc.Section{Label: "Keep", Items: []string{trial.Keep.Text}}, doc.Section{Label: "For now", Items: lines, Commands: lines})
	}
	return append(sections, now, doc.Section{Label: "Keep", Items: append([]string{trial.Keep.Text}, lines...), Commands: lines})
}
