package wording

import (
	"strings"

	"lull/analyze/internal/compare"
	"lull/internal/text/plain"
	"lull/internal/text/shell"
)

// maxValue is the width from which a changed value is cut to the words that differ.
const maxValue = 40

// Change says how a setting changed. Unless whole is set, a long value has only the words that differ.
func Change(change compare.Change, whole bool) string {
	name := change.Key
	if change.Owner != "" {
		// The owner's name says more to a reader than the role that leads the key.
		if _, setting, hasRole := strings.Cut(name, " "); hasRole {
			name = setting
		}
		name = change.Owner + " " + name
	}
	if change.Task != "" {
		name = "for " + change.Task + ", " + name
	}
	base, next := change.Base, change.New
	if !whole && change.FoldersOnly {
		return "the paths in the command: it is otherwise the same (--all shows both)"
	}
	if !whole && max(len(base), len(next)) > maxValue {
		base, next = differingWords(base, next)
	}
	return name + " " + orNone(base) + " -> " + orNone(next)
}

func orNone(value string) string {
	if value == "" {
		return "(none)"
	}
	return value
}

// differingWords drops the words that two long values share at either end.
func differingWords(base, next string) (string, string) {
	separator := " "
	if !strings.Contains(base+next, " ") {
		separator = ","
	}
	a, b := strings.Split(base, separator), strings.Split(next, separator)
	var before, after string
	// Scratch folders differ from run to run, and would hide the word that matters.
	alike := func(x, y string) bool {
		return shell.Folder.ReplaceAllString(x, "/") == shell.Folder.ReplaceAllString(y, "/")
	}
	for len(a) > 0 && len(b) > 0 && alike(a[0], b[0]) {
		a, b, before = a[1:], b[1:], "… "
	}
	for len(a) > 0 && len(b) > 0 && alike(a[len(a)-1], b[len(b)-1]) {
		a, b, after = a[:len(a)-1], b[:len(b)-1], " …"
	}
	write := func(words []string) string {
		return before + plain.Shorten(orNone(strings.Join(words, separator)), 3*maxValue) + after
	}
	return write(a), write(b)
}
