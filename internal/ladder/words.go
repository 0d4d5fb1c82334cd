package ladder

import (
	"fmt"
	"slices"
	"strings"

	"lull/analyze"
	"lull/internal/text/units"
	"lull/recording"
)

func rate(step *Step) string { return units.Rate(step.Throughput, recording.UnitBytes) }

func (l *Ladder) summarize() []string {
	var lines, ceilings []string
	isLayer := func(s *Step) bool { return s.rung.layer && s.Change != nil }
	unclear := l.best(fall, func(s *Step) bool { return isLayer(s) && s.is(analyze.Unclear) && fall(s) > analyze.DefaultMargin })
	switch {
	case l.Loss != nil:
		lines = append(lines, "Throughput is lost at "+l.describe(l.Loss))
	case !slices.ContainsFunc(l.Steps, isLayer):
		lines = append(lines, "Too few steps were measured to tell where throughput is lost.")
	case unclear == nil:
		lines = append(lines, "No measured step from the device to buffered I/O clearly loses throughput.")
	}
	if unclear != nil && (l.Loss == nil || fall(unclear) > fall(l.Loss)) {
		lines = append(lines, fmt.Sprintf("%s may lose %s, but its rounds scatter too much to tell.", unclear.Name, units.Percent(fall(unclear))))
	}
	if l.Ceiling != nil {
		ceilings = append(ceilings, fmt.Sprintf("%s for reads (%s)", rate(l.Ceiling), l.Ceiling.Name))
	}
	if l.WriteCeiling != nil {
		ceilings = append(ceilings, fmt.Sprintf("%s for writes (%s)", rate(l.WriteCeiling), l.WriteCeiling.Name))
	}
	if len(ceilings) > 0 {
		lines = append(lines, "The ceiling is "+strings.Join(ceilings, " and ")+".")
	}
	if worst := l.best(fall, func(s *Step) bool { return !s.rung.layer && s.is(analyze.Slower) }); worst != nil {
		lines = append(lines, "The costliest way to ask is "+l.describe(worst))
	}
	return lines
}

// describe ends a sentence about a step that is slower.
func (l *Ladder) describe(step *Step) string {
	from := l.Steps[slices.IndexFunc(l.Steps, func(s *Step) bool { return s.Name == step.From })]
	text := fmt.Sprintf("%s: with %s it falls %s, %s -> %s.", step.Name, step.By, units.Percent(fall(step)), rate(from), rate(step))
	if c := step.Change; c.Cause != "" {
		text += fmt.Sprintf(" %s of that loss is time spent %s (%s).", units.Percent(c.Share), c.Cause.Meaning(), c.Cause)
	}
	return text
}

// Findings explain the loss, and anything outside the disk that holds the ceiling down.
func (l *Ladder) Findings() (findings []analyze.Finding) {
	if l.Loss != nil {
		findings = slices.Clone(l.Loss.Change.Findings)
	}
	for _, ceiling := range []*Step{l.Ceiling, l.WriteCeiling} {
		if ceiling == nil {
			continue
		}
		for _, finding := range ceiling.findings {
			known := slices.ContainsFunc(findings, func(f analyze.Finding) bool { return f.ID == finding.ID })
			if !known && (finding.ID == "limit" || finding.ID == "neighbour") {
				finding.Text = ceiling.Name + ": " + finding.Text
				findings = append(findings, finding)
			}
		}
	}
	return findings
}

// Skipped lists the unmeasured steps by reason.
func (l *Ladder) Skipped() (items []string) {
	names := map[string][]string{}
	for _, step := range l.Steps {
		if step.Unmeasured != "" {
			names[step.Unmeasured] = append(names[step.Unmeasured], step.Name)
		}
	}
	for _, step := range l.Steps {
		if group := names[step.Unmeasured]; len(group) > 0 && group[0] == step.Name {
			items = append(items, strings.Join(group, ", ")+": "+step.Unmeasured)
		}
	}
	return items
}
