// Package paste turns an input into the lines that a tool printed, and keeps
// what the text around them says. It undoes compression, encodings, quoting,
// markup and log prefixes once, so that no format has to know of them.
package paste

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// Lines yields an input's lines as the tool printed them: without mail
// quoting, markup, log prefixes, colours or control characters, and in UTF-8.
type Lines struct {
	Text   string // the current line
	Number int
	// Source is the machine or container that a log named before the line.
	Source string
	// Err ends the lines.
	Err error

	scanner        *bufio.Scanner
	ahead          string
	aheadSource    string
	peeked         bool
	read, controls int // bytes so far
}

func NewLines(r io.Reader) *Lines {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, bufferSize), MaxLineBytes)
	scanner.Split(splitLines)
	return &Lines{scanner: scanner}
}

// Peek returns the line after the current one, or "" at the end.
func (in *Lines) Peek() string {
	if in.Err != nil {
		return ""
	}
	if in.peeked {
		return in.ahead
	}
	if !in.scanner.Scan() {
		if in.Err = in.scanner.Err(); errors.Is(in.Err, bufio.ErrTooLong) {
			in.Err = LineError{in.Number + 1, TooLarge(MaxLineBytes>>20, "MiB in one line")}
		}
		return ""
	}
	text := in.scanner.Text()
	if !isPlain(text) {
		// The controls that no terminal log holds are 8% of random bytes.
		const fewest, oneIn = 16, 25
		for _, c := range []byte(text) {
			if c > 0 && c < '\a' || c > 0x0f && c < ' ' && c != 0x1b {
				in.controls++
			}
		}
		if in.controls >= fewest && in.controls*oneIn > in.read+len(text) {
			in.Err = fmt.Errorf("binary data: %w", ErrUnknownFormat)
			return ""
		}
		text = Printable(text)
	}
	in.read += len(in.scanner.Bytes())
	in.ahead, in.aheadSource = unprefix(unquote(unmark(text)))
	in.peeked = true
	return in.ahead
}

func (in *Lines) Next() bool {
	in.Text = in.Peek()
	if !in.peeked || in.Err != nil {
		return false
	}
	in.peeked, in.Source = false, in.aheadSource
	in.Number++
	return true
}

// splitLines ends a line at LF, CRLF, or the lone CR of a progress display.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	for at, c := range data {
		if c > '\r' || c != '\n' && c != '\r' {
			continue
		}
		rest := bytes.TrimLeft(data[at:], "\r")
		if len(rest) == 0 && !atEOF {
			return 0, nil, nil
		}
		return len(data) - len(bytes.TrimPrefix(rest, []byte("\n"))), data[:at], nil
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

var escapeSequence = regexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[()][0-9A-Z])`)

// Printable makes text safe for a terminal. Text that is not UTF-8 is taken for Latin-1.
func Printable(text string) string {
	if isPlain(text) {
		return text
	}
	if !utf8.ValidString(text) {
		text, _ = charmap.Windows1252.NewDecoder().String(text) // every byte has a meaning
	}
	if strings.Contains(text, "\x1b") {
		text = escapeSequence.ReplaceAllString(text, "")
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t':
			return r
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Cf, r):
			return -1
		}
		return r
	}, text)
}

func isPlain(text string) bool {
	for i := range len(text) {
		if c := text[i]; c-' ' > '~'-' ' && c != '\t' {
			return false
		}
	}
	return true
}

type LineError struct {
	Line  int
	Cause error
}

func (e LineError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Cause) }
func (e LineError) Unwrap() error { return e.Cause }
