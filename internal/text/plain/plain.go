// Package plain makes other people's text safe to show.
package plain

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// Unsafe reports whether a terminal or a viewer might act on a character
// instead of showing it: controls, bidirectional marks and line separators.
func Unsafe(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Text spells out unsafe characters and invalid bytes, as \x1b or \u202e.
func Text(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, Unsafe) {
		return text
	}
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case size == 1 && (r == utf8.RuneError || Unsafe(r)):
			fmt.Fprintf(&out, `\x%02x`, text[0])
		case Unsafe(r):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
		text = text[size:]
	}
	return out.String()
}

func runeWidth(r rune) int {
	switch kind := width.LookupRune(r).Kind(); {
	case unicode.Is(unicode.Mn, r):
		return 0
	case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
		return 2
	}
	return 1
}

// Width returns the number of terminal columns that safe text takes.
func Width(text string) int {
	total := 0
	for _, r := range text {
		total += runeWidth(r)
	}
	return total
}

// Split cuts text after at most so many columns.
func Split(text string, columns int) (head, rest string) {
	for at, r := range text {
		if columns -= runeWidth(r); columns < 0 {
			return text[:at], text[at:]
		}
	}
	return text, ""
}

// Shorten ends text with an ellipsis if it is wider than so many columns.
func Shorten(text string, columns int) string {
	if Width(text) <= columns {
		return text
	}
	head, _ := Split(text, columns-1)
	return head + "…"
}

const figureAndUnit = `(\d) ([kKMGT]?i?B|[nµm]?s)\b`

var unitAhead, anyUnit = regexp.MustCompile("^" + figureAndUnit), regexp.MustCompile(figureAndUnit)

// BindUnits joins figures to their units with a space that does not break.
func BindUnits(text string) string { return anyUnit.ReplaceAllString(text, "$1\u00a0$2") }

// Wrap breaks text into lines of at most so many columns, which must be 2 or more.
func Wrap(text string, columns int) []string {
	var lines []string
	for {
		head, rest := Split(text, columns)
		if rest == "" {
			return append(lines, head)
		}
		if space := strings.LastIndexByte(text[:len(head)+1], ' '); space > 0 {
			// A figure goes to the next line with its unit.
			if before := strings.LastIndexByte(text[:space], ' '); before > 0 && unitAhead.MatchString(text[space-1:]) {
				space = before
			}
			head, rest = text[:space], text[space+1:]
		} else if slash := strings.LastIndexByte(head, '/'); slash > len(head)/2 {
			head, rest = text[:slash+1], text[slash+1:]
		}
		lines, text = append(lines, head), rest
	}
}
