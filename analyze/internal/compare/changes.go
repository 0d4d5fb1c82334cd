package compare

import (
	"cmp"
	"slices"
	"strings"

	"lull/analyze/action"
	"lull/analyze/cause"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/settings"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
	"lull/internal/text/shell"
	"lull/recording"
)

// A Change is a setting that differs, as in analyze.Change.
type Change struct {
	Key, Base, New, Owner, Task string
	Relevant, FoldersOnly       bool
	// Family names the settings that act as one with it.
	Family string
	// Undo is nil unless the change is for the worse, and safe to write back.
	Undo *action.Action
}

// changes compares the settings that both sides know, and then the commands.
func changes(c *Comparison) []Change {
	var top cause.Cause
	if c.Changed() {
		top = c.Causes[0].Cause
	}
	all := changedSettings(c, c.Base, c.Next, top)
	_, slow := c.Ordered()
	for _, o := range slow.Outsiders {
		base, next := measure.Outsider(c.Base, o.Name), measure.Outsider(c.Next, o.Name)
		if base == nil || next == nil || o.Share(cause.All()...) < threshold.Noticeable {
			continue
		}
		for _, d := range changedSettings(c, base, next, tally.Ranked(o.Causes)[0]) {
			// A disk or a cgroup may be the workload's too.
			if d.Task = o.Name; !slices.ContainsFunc(all, func(known Change) bool { return known.Key == d.Key && known.Owner == d.Owner && known.New == d.New }) {
				all = append(all, d)
			}
		}
	}
	if before, after := measure.Command(c.Base.Run), measure.Command(c.Next.Run); before != after && len(c.Base.Run.Command) > 0 && len(c.Next.Run.Command) > 0 {
		all = append(all, Change{
			Key: "command", Family: "the command", Base: before, New: after, Relevant: c.Changed() && WithoutPaths(before) != WithoutPaths(after),
			FoldersOnly: shell.Folder.ReplaceAllString(before, "/") == shell.Folder.ReplaceAllString(after, "/"),
		})
	}
	slices.SortStableFunc(all, func(a, b Change) int { return cmp.Compare(rank[b.Relevant], rank[a.Relevant]) })
	return all
}

// changedSettings compares the workload's surroundings, or an outsider's. top is the cause that a relevant change bears on.
func changedSettings(c *Comparison, base, next *measure.Side, top cause.Cause) (all []Change) {
	find := func(s *measure.Side, like recording.Setting) (recording.Setting, bool) {
		at := slices.IndexFunc(s.Run.Settings, func(s recording.Setting) bool { return s.Scope == like.Scope && s.Name == like.Name })
		if at >= 0 {
			return s.Run.Settings[at], true
		}
		// Only a cgroup's limit is known to be off where it is absent.
		knowsScope := slices.ContainsFunc(s.Run.Settings, func(s recording.Setting) bool { return s.Scope == like.Scope })
		return recording.Setting{Value: "unlimited"}, like.Scope == "cgroup" && knowsScope && settings.IsLimit(like.Name)
	}
	for _, setting := range slices.Concat(next.Run.Settings, base.Run.Settings) {
		before, inBase := find(base, setting)
		after, inNew := find(next, setting)
		if !inBase || !inNew || before.Value == after.Value {
			continue
		}
		f := settings.FamilyOf(setting)
		d := Change{Key: setting.Name, Base: before.Value, New: after.Value, Owner: cmp.Or(after.Owner, before.Owner), Family: f.Name}
		if strings.HasPrefix(setting.Scope, "disk") || setting.Scope == "files" || setting.Scope == "overlay" {
			d.Key = setting.Scope + " " + setting.Name
		} else {
			d.Owner = "" // findings name the cgroup, whose path would crowd the line
		}
		d.Relevant = c.Changed() && (f.Causes == nil || slices.Contains(f.Causes, top))
		undo := settings.Advise("Set "+setting.Name+" back to "+before.Value+".", after, before.Value)
		if undo.Command != "" && before.Name != "" && c.Verdict == Slower && sameModel(base, next, setting.Scope) {
			undo.MaxGain, d.Undo = c.Loss(), &undo
		}
		if !slices.ContainsFunc(all, func(known Change) bool { return known.Key == d.Key && known.Base == d.Base && known.New == d.New }) {
			all = append(all, d)
		}
	}
	return all
}

var rank = map[bool]int{true: 1}

// sameModel reports whether a scope is one kind of device on both sides. What suits one model may harm another.
func sameModel(base, next *measure.Side, scope string) bool {
	model := func(s *measure.Side) (values []string) {
		for _, setting := range s.Run.Settings {
			if setting.Scope == scope && (setting.Name == "model" || setting.Name == "driver") {
				values = append(values, setting.Value)
			}
		}
		return values
	}
	return slices.Equal(model(base), model(next))
}

// WithoutPaths blanks a command's paths, since runs often differ in their scratch folders alone.
func WithoutPaths(command string) string {
	program, arguments, _ := strings.Cut(command, " ")
	return program[strings.LastIndexByte(program, '/')+1:] + " " + shell.Path.ReplaceAllString(arguments, "/")
}
