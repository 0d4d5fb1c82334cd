// Package shell knows how a POSIX shell reads the words of a command.
package shell

import (
	"regexp"
	"strings"
)

var (
	// Path matches an absolute path, or the rest of a relative one, within a command.
	Path = regexp.MustCompile(`/[^\s'"=;|&<>]*`)
	// Folder matches a Path up to its last slash.
	Folder = regexp.MustCompile(Path.String() + "/")

	plain = regexp.MustCompile(`^[\w+=/.,:@%-]+$`)
)

// Quote returns a word as a shell would take it for one argument.
func Quote(word string) string {
	if plain.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
