//go:build linux

// Package screen shows Snapshots on a terminal. What is shown is a pure function of the keys and Snapshots so far
// (model.go, list.go, detail.go), and only terminal.go knows the terminal.
package screen

import (
	"strings"

	"lull/internal/text/plain"
)

// A tone is the meaning of a piece of text, which the terminal turns into a style.
type tone uint8

const (
	normal tone = iota
	strong
	faint
	chosen
	running
	ready
	held
)

type piece struct {
	text string
	tone tone
}

type line []piece

func toned(t tone, text string) line { return line{{text, t}} }

func (l line) String() string {
	var text strings.Builder
	for _, p := range l {
		text.WriteString(p.text)
	}
	return strings.TrimRight(text.String(), " ")
}

// cell fits any text to so many columns.
func cell(text string, columns int) string {
	text = plain.Shorten(plain.Text(text), max(1, columns))
	return text + strings.Repeat(" ", max(0, columns-plain.Width(text)))
}

// wrapped indents any text, and breaks it into at most so many lines.
func wrapped(text string, indent, width, most int) (lines []line) {
	room := max(2, width-indent)
	parts := plain.Wrap(plain.Text(text), room)
	if len(parts) > most {
		parts = append(parts[:most-1], plain.Shorten(strings.Join(parts[most-1:], " "), room))
	}
	for _, part := range parts {
		lines = append(lines, toned(normal, strings.Repeat(" ", indent)+part))
	}
	return lines
}
