package paste

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"lull/internal/importer/scan"
)

// Context is what the text around the results says about those that follow.
type Context struct {
	Command Command
	// Position counts the lines of all inputs, and so orders the results.
	Position int
	// Source is the machine or container that a log names before the current line.
	Source string
	// Remarks only grows, so a copy of it holds what came before that point.
	Remarks []Remark
	// Passages counts the remarks that a person wrote.
	Passages int
	// CacheDrops counts the commands that emptied the page cache.
	CacheDrops int

	// Records are those of a dd that has printed no summary.
	Records float64
	// TimedCommand and Failure are what GNU time prints ahead of its figures.
	TimedCommand string
	Failure      *int

	step     int  // the number of remarks up to the command's own; 0 if it has none
	inOutput bool // no blank line or result has come since the command
	inProse  bool // the last line was prose that did not end its sentence
}

// A Remark is text between results, which may say how they differ.
type Remark struct {
	Text string
	Kind Kind
}

// A Kind says how much a line tells about the results after it. The more telling come later.
type Kind int

// The kinds of line that belong to no format.
const (
	Filler  Kind = iota
	Output       // of some program
	Step         // a command
	Prose        // a sentence or a phrase
	Caption      // a title, or a change to a setting
)

var (
	caption = regexp.MustCompile(`^[\W_]*(?:\d+[.)] )?((?:\pL|\d+\.\d).{0,70}?)\s*:$|^(?:[=*#-]{2,} *|# ?|#?\d+[.)] |// )((?:\pL|\d+\.\d).{0,70}?) *[=*#-]*$|` +
		`(?i)^\W*((?:before|after|without|with|unpatched|patched|vanilla|baseline)\b[\w .+-]{0,30})\W*$`)
	// filler matches the numbers of repeats, dates, a mail's headers and attribution, dd's messages and the tools' own captions.
	filler = regexp.MustCompile(`(?i)^\W*(?:(?:run|try|pass|test|round|iteration|attempt) *#?\d+(?: ?(?:/|of) ?\d+)?|(?:first|second|third|\d\w\w) (?:run|try|pass)|(?:and )?(?:again|once more))\W*$|` +
		`wrote:?$|^(?:Run status|Disk stats|flat profile|Excel output|Sequential (?:In|Out)put|dd: |(?:From|To|Cc|Date|Message-ID|MIME-Version|Content-[\w-]+): )|^\w{3},? .*\d\d:\d\d:\d\d.{0,12}$|^[^\pL\d]*$`)
	// looksBack matches words about the result above them, which must not pass for the caption of the next.
	looksBack = regexp.MustCompile(`(?i)^(?:\^|(?:and |so )?(?:that|those)(?:'s| one| was| is| were| are)\b|(?:the )?above\b)`)
	// aside matches the words that a person puts beside a result, with the marks that set them off.
	aside = regexp.MustCompile(`^[\s|#/*<=(-]*(\pL[^:]{0,40}?)[\s|:>=)-]*$`)
	// shortTitle matches up to four words, as in "VM 2", "kernel 6.1" and "24.04 (new)".
	shortTitle = regexp.MustCompile(`^(?:\pL+|\d+\.\d[\w.+-]* \(?\pL[^\s=%]*)(?: [^\s=%]+){0,3}$`)
	// measured matches a rate, or a time in a unit that prose seldom uses.
	measured       = regexp.MustCompile(`(?i)\d ?(?:[kmgt]i?b(?:its?|ytes?)?/s|[mkg]bps|k? ?iops|tps\b|(?:ops|req\w*)/s|[mun]s(?:ec)?\b)|\b(?:iops|tps|latency\w*|bandwidth|throughput)\b[^=:]{0,20}[=:] *\d`)
	leadingCaption = regexp.MustCompile(`^[\s#/*-]*(\pL[^:]{0,40}?) ?:\s+\d`)
)

// Observe takes note of a line that belongs to no format, and reports whether it looks like a result.
func (c *Context) Observe(line string) (figures bool) {
	const wrapped, sentence = 56, 9 // columns from which a mail may have wrapped a line; words
	continues := c.inProse
	if c.inProse = false; len(line) > scan.MaxRowBytes || scan.IsBlank(line) {
		c.inOutput = false
		return false
	}
	line = scan.Squeeze(line)
	typed, title := parseCommand(line), caption.FindStringSubmatch(line)
	switch {
	case typed.Text != "":
		c.observeCommand(typed)
	case filler.MatchString(line) || c.inOutput && strings.Contains(c.Command.Text, "drop_caches") && scan.IsInteger(line):
	case title != nil && !continues:
		c.remark(title[1]+title[2]+title[3], Caption)
	case c.inOutput || !isProse(line):
		// A timed command's output and a progress meter's differ even between repeats.
		if figures = holdsFigures(line); !c.inOutput || !figures && !c.Command.Timed {
			c.remark(line, Output)
		}
	default:
		text := strings.Trim(line, " .:#*-^")
		if looksBack.MatchString(line) {
			c.remark(`after "`+text+`"`, Prose)
		} else if !continues {
			c.remark(text, Prose)
		} else if last := &c.Remarks[len(c.Remarks)-1]; len(last.Text) < scan.MaxRowBytes {
			last.Text += " " + text
		}
		c.inProse = len(line) > wrapped && !strings.ContainsAny(line[len(line)-1:], ".:!?")
		return strings.Count(line, " ") < sentence-1 && holdsFigures(line)
	}
	return figures
}

// holdsFigures reports whether a line has a rate, or is a row of numbers.
func holdsFigures(line string) bool {
	const row = 4
	fields := strings.Fields(line)
	numbers := len(slices.DeleteFunc(slices.Clone(fields), func(field string) bool { return !scan.IsNumber(strings.Trim(field, "%,|()")) }))
	return numbers >= row && 2*numbers >= len(fields) || measured.MatchString(line)
}

// ObserveResult takes note of a line that a format read. Its command is then a test, and no step between tests.
func (c *Context) ObserveResult() {
	if c.inOutput, c.inProse = false, false; c.step > 0 {
		c.Remarks[c.step-1].Kind = Filler
	}
}

// ObserveProfile parts the results on either side of the nth profile, which is never a repeat.
func (c *Context) ObserveProfile(n int) { c.remark(fmt.Sprint("after profile ", n), Step) }

func (c *Context) observeCommand(typed Command) {
	typed.Serial = c.Command.Serial + 1
	c.Command, c.Records, c.inOutput, c.step = typed, 0, true, 0
	if strings.Contains(typed.Text, "drop_caches") || strings.Contains(typed.Text, "umount ") {
		c.CacheDrops++
	}
	switch {
	case strings.Contains(typed.Text, "drop_caches"):
	case changesState.MatchString(typed.Text):
		c.remark("after "+typed.Text, Caption)
	case !harmless.MatchString(typed.Text):
		c.remark("after "+typed.Text, Step)
		c.step = len(c.Remarks)
	}
}

func (c *Context) remark(text string, kind Kind) {
	c.Remarks = append(c.Remarks, Remark{text, kind})
	if kind >= Prose {
		c.Passages++
	}
}

// isProse reports whether a line is mostly words.
func isProse(line string) bool {
	fields := strings.Fields(line)
	words := 0
	for _, field := range fields {
		if first := []rune(strings.TrimLeft(field, `("'`) + " ")[0]; unicode.IsLetter(first) && !strings.Contains(field, "=") {
			words++
		}
	}
	return shortTitle.MatchString(line) || 3*words >= 2*len(fields) || fields[0] == "Subject:"
}

// InlineCaption returns the "ext4" of "ext4: 1024 bytes copied", or "".
func InlineCaption(line string) string { return captionIn(leadingCaption, line) }

// Aside returns the "ext4" of "<- ext4" or "| ext4 |", or "".
func Aside(text string) string { return captionIn(aside, text) }

func captionIn(pattern *regexp.Regexp, text string) string {
	if m := pattern.FindStringSubmatch(text); m != nil && !filler.MatchString(m[1]) {
		return scan.Squeeze(m[1])
	}
	return ""
}
