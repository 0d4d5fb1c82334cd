package settings

import (
	"path"

	"lull/analyze/action"
	"lull/internal/text/shell"
	"lull/internal/tunable"
	"lull/recording"
)

// Advise returns an action on a setting, without its words. It is the one gate for advising a write: the
// action has a command only if a value is proposed that package tunable allows, and that gives its owner no less.
// A path on another machine starts with that one's name, and gets no command.
func Advise(present recording.Setting, proposed string) action.Action {
	a := action.Action{Kind: action.KindSetting, Setting: &action.Setting{Name: present.Name, Path: present.Path, Present: present.Value}}
	if path.IsAbs(present.Path) && tunable.Check(present.Name, proposed, present.Value) == nil && !givesLess(present.Name, present.Value, proposed) {
		a.Setting.Proposed, a.Command = proposed, "echo "+shell.Quote(proposed)+" > "+shell.Quote(present.Path)
	}
	return a
}
