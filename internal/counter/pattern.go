// Package counter takes the amount of work done from where the user says that it is: in a
// command's output, or in a counter that another command prints.
package counter

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"lull/internal/text/units"
)

const (
	// longestLine is how much of a line is searched.
	longestLine = 64 << 10
	// drainTime bounds the wait for output that a command's survivors hold open.
	drainTime = 500 * time.Millisecond
)

var (
	// A comma counts only between thousands, so that a decimal comma is refused and not misread.
	number  = regexp.MustCompile(`^(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d*)?(?:[eE][+-]?\d+)?([kKM]?)$`)
	colours = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]`)
	// Only the words between a figure and its neighbours can say that it is a rate.
	wordsBefore = regexp.MustCompile(`[^\d,;()]*$`)
	wordsAfter  = regexp.MustCompile(`^[^\d,;()=:]*`)
	perSecond   = regexp.MustCompile(`(?i)/ ?s(ec(ond)?)?\b|per[ _]sec|\b([tqr]ps|iops)\b`)
)

// A Pattern finds the work of a run in its output. The last line that matches counts.
type Pattern struct {
	expression *regexp.Regexp
	pipes      []*os.File
	copying    sync.WaitGroup

	mu   sync.Mutex
	line string
}

// NewPattern takes an expression with one group around the figure. Its name, "rate" or "count", can say what the figure is.
func NewPattern(expression string) (*Pattern, error) {
	compiled, err := regexp.Compile(expression)
	if err != nil {
		return nil, err
	}
	if compiled.NumSubexp() != 1 {
		return nil, fmt.Errorf("it needs one group around the figure, as in 'tps = ([0-9.]+)', and has %d", compiled.NumSubexp())
	}
	return &Pattern{expression: compiled}, nil
}

// Tap returns a file for the command to write to. What it writes is searched, and goes on to the given one unless that is nil.
func (p *Pattern) Tap(onward *os.File) (*os.File, error) {
	from, to, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p.pipes = append(p.pipes, to)
	p.copying.Go(func() {
		defer from.Close() // so that the command learns of a reader that went away
		lines := &lineWriter{each: p.search}
		var all io.Writer = lines
		if onward != nil {
			all = io.MultiWriter(lines, onward)
		}
		_, _ = io.Copy(all, from)
		p.search(lines.rest)
	})
	return to, nil
}

func (p *Pattern) search(line []byte) {
	if line = colours.ReplaceAll(line, nil); p.expression.Match(line) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.line = string(line)
	}
}

// Rate is 0, since the figure comes at the end.
func (*Pattern) Rate() float64 { return 0 }

// Total ends a run, and makes the Pattern ready for the next. The note says how the figure was read.
func (p *Pattern) Total(wall time.Duration) (amount float64, note string) {
	for _, pipe := range p.pipes {
		_ = pipe.Close()
	}
	drained := make(chan struct{})
	go func() { p.copying.Wait(); close(drained) }()
	select {
	case <-drained:
	case <-time.After(drainTime):
	}
	p.mu.Lock()
	line := p.line
	p.pipes, p.line = nil, ""
	p.mu.Unlock()
	value, isRate, err := p.read(line)
	switch {
	case err != nil:
		return 0, "--work-pattern is not used, since " + err.Error() + "."
	case isRate:
		return value * wall.Seconds(), "--work-pattern found a rate, which is taken to hold for the whole run. If it is a total, write its group as (?P<count>...)."
	}
	return value, "--work-pattern found a total. If it is a rate, write its group as (?P<rate>...)."
}

func (p *Pattern) read(line string) (value float64, isRate bool, err error) {
	at := p.expression.FindStringSubmatchIndex(line)
	if line == "" || at == nil || at[2] < 0 {
		return 0, false, errors.New("no line of the output matches it")
	}
	if value, err = parseNumber(line[at[2]:at[3]]); err != nil || value == 0 {
		return 0, false, errors.New("what it matched is no number above zero")
	}
	if name := p.expression.SubexpNames()[1]; name == "rate" || name == "count" {
		return value, name == "rate", nil
	}
	before, after := wordsBefore.FindString(line[:at[2]]), wordsAfter.FindString(line[at[3]:])
	// In "n=500 tps=50", the word after a figure belongs to the next.
	if rest := line[at[3]+len(after):]; strings.HasPrefix(rest, "=") || strings.HasPrefix(rest, ":") {
		after = ""
	}
	return value, perSecond.MatchString(before) || perSecond.MatchString(after), nil
}

func parseNumber(text string) (float64, error) {
	text = strings.TrimSpace(text)
	parts := number.FindStringSubmatch(text)
	if parts == nil {
		return 0, fmt.Errorf("%.40q is no number", text)
	}
	value, err := strconv.ParseFloat(strings.ReplaceAll(strings.TrimSuffix(text, parts[1]), ",", ""), 64)
	if value *= map[string]float64{"": 1, "k": 1e3, "K": 1e3, "M": 1e6}[parts[1]]; err != nil || value > 1e18 {
		return 0, fmt.Errorf("%s is too large", units.Number(value))
	}
	return value, nil
}

// A lineWriter calls each for every line. Progress meters end theirs with a carriage return.
type lineWriter struct {
	each func([]byte)
	rest []byte
}

func (w *lineWriter) Write(data []byte) (int, error) {
	for left := data; len(left) > 0; {
		end := bytes.IndexAny(left, "\r\n")
		if end < 0 {
			end = len(left)
		}
		w.rest = append(w.rest, left[:min(end, longestLine-len(w.rest))]...)
		if end < len(left) {
			w.each(w.rest)
			w.rest = w.rest[:0]
		}
		left = left[min(end+1, len(left)):]
	}
	return len(data), nil
}
