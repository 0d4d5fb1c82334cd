package settings

import (
	"cmp"
	"path"

	"lull/analyze/action"
	"lull/internal/text/shell"
	"lull/internal/tunable"
	"lull/recording"
)

// tradeOffs says what changing a setting of a family gives up.
var tradeOffs = map[string]string{
	"readahead":        "More readahead wastes reads and cache on random access; less slows reading in order.",
	"the CPU quota":    "The CPU's other users get less of it.",
	"the priority":     "The CPU's other users get less of it.",
	"the I/O limit":    "The disk's other users get less of it.",
	"the I/O priority": "The disk's other users get less of it.",
	"the memory limit": "The machine's other programs have less memory.",
	"the dirty limits": "With more dirty data, more is lost in a power cut, and a sync takes longer.",
}

// Advise returns an action on a setting. It is the one gate for advising a write: the
// action has a command only if a value is proposed that package tunable allows, and that gives its owner no less.
// A path on another machine starts with that one's name, and gets no command.
func Advise(text string, present recording.Setting, proposed string) action.Action {
	a := action.Action{
		Kind: action.KindSetting, Text: text, Setting: &action.Setting{Name: present.Name, Path: present.Path, Present: present.Value},
		TradeOff: cmp.Or(tradeOffs[FamilyOf(present).Name], "It holds for everything else that it covers, too."),
	}
	if path.IsAbs(present.Path) && tunable.Check(present.Name, proposed, present.Value) == nil && !givesLess(present.Name, present.Value, proposed) {
		a.Setting.Proposed, a.Command = proposed, "echo "+shell.Quote(proposed)+" > "+shell.Quote(present.Path)
	}
	return a
}
