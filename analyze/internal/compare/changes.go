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

// A Change is a setting that differs between the two sides.
type Change struct {
	// Key is the kernel's name for the setting, after the role of its device if it has one; or "command".
	Key  string `json:"key"`
	Base string `json:"base"`
	New  string `json:"new"`
	// Owner names the device on the new side, and Task the program outside the workload whose setting it is.
	Owner string `json:"owner,omitempty"`
	Task  string `json:"task,omitempty"`
	// Relevant is true if the setting bears on the top cause.
	Relevant bool `json:"relevant"`
	// FoldersOnly is true for a command that differs in nothing but the folders of its paths.
	FoldersOnly bool `json:"folders_only,omitempty"`
	// Action undoes it, and Try is its command. There is none unless the change is for the worse, and safe to write back.
	Try    string         `json:"try,omitempty"`
	Action *action.Action `json:"action,omitempty"`
	// Family names the settings that act as one with it.
	Family string `json:"-"`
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
			Key: "command", Family: "the command", Base: before, New: after, Relevant: c.Changed() && measure.WithoutPaths(before) != measure.WithoutPaths(after),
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
		undo := settings.Advise(after, before.Value)
		if undo.Command != "" && before.Name != "" && c.Verdict == Slower && sameModel(base, next, setting.Scope) {
			undo.MaxGain, d.Action, d.Try = c.Loss(), &undo, undo.Command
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
