package paste

import (
	"regexp"
	"strings"

	"lull/internal/importer/scan"
)

// Context is what the text around the results says about those that follow.
type Context struct {
	Command Command
	// Heading is a caption such as "with the patch", or the last change to a setting.
	Heading string

	// Records are those of a dd that has printed no summary.
	Records float64

	// GNU time prints these ahead of its figures.
	TimedCommand string
	Failure      *int
}

// A Command is a line typed at a shell.
type Command struct {
	Text   string // without the prompt, sudo and time
	Timed  bool
	Serial int // tells two uses of one command apart
}

var (
	prompt       = regexp.MustCompile(`^(?:(?:\S+ ){0,3}?(?:\S*[^\s\d-])?[#$%>❯] |\S*[@:]\S*[#$%>] ?|[A-Za-z][\w.-]*[#$%>] |➜ +\S+ )\s*([\w./(~{].*)$`)
	bareCommand  = regexp.MustCompile(`(?:^|[\s"'(:` + "`" + `])((?:time )?dd (?:if|of|bs|count)=[^"` + "`" + `]*)|^((?:sudo |/usr/bin/)?time .*[-/=].*|(?:\./)?iozone -.*)`)
	timeWord     = regexp.MustCompile(`(?:^|[\s;(/\\])time\s`)
	wrappers     = regexp.MustCompile(`^(?:(?:sudo|env|command|LC_\w+=\S+|LANG=\S+|\S*\btime(?: -[pvl]+)*) )+`)
	changesState = regexp.MustCompile(`^(?:echo .*(?:>|tee) ?/(?:sys|proc)/|sysctl .*=|mount .*-o|hdparm -[aAWdcmu] ?\d|blockdev --set|modprobe |tuned-adm profile )`)
	caption      = regexp.MustCompile(`^[\W_]*(\pL.{0,70}?)\s*:$|^(?:[=*#-]{2,} *)(\pL.{0,70}?) *[=*#-]*$|(?i)^\W*((?:before|after|without|with|unpatched|patched|vanilla|baseline)\b[\w .+-]{0,30})\W*$`)
	// notCaption matches the numbers of repeats, a mail's attribution and the tools' own captions.
	notCaption = regexp.MustCompile(`(?i)^(?:(?:run|try|pass|test|round|iteration|attempt) *#?\d+|(?:first|second|third|\d\w\w) (?:run|try|pass))$|wrote$|^(?:Run status|Disk stats|flat profile|Excel output|Sequential )`)
)

// Observe takes note of a line that belongs to no format.
func (s *Context) Observe(line string) {
	if len(line) > scan.MaxRowBytes || scan.IsBlank(line) {
		return
	}
	line = scan.Squeeze(line)
	if typed := typedCommand(line); typed != "" {
		s.Command = Command{wrappers.ReplaceAllString(typed, ""), timeWord.MatchString(typed), s.Command.Serial + 1}
		s.Records = 0
		if changesState.MatchString(s.Command.Text) && !strings.Contains(typed, "drop_caches") {
			s.Heading = "after " + s.Command.Text
		}
	} else if m := caption.FindStringSubmatch(line); m != nil {
		if text := m[1] + m[2] + m[3]; !notCaption.MatchString(text) {
			s.Heading = text
		}
	}
}

var leadingCaption = regexp.MustCompile(`^[\s#/*-]*(\pL[^:]{0,40}?) ?:\s+\d`)

// InlineCaption returns the "ext4" of "ext4: 1024 bytes copied", or "".
func InlineCaption(line string) string {
	if m := leadingCaption.FindStringSubmatch(line); m != nil && !notCaption.MatchString(m[1]) {
		return scan.Squeeze(m[1])
	}
	return ""
}

func typedCommand(line string) string {
	if m := prompt.FindStringSubmatch(line); m != nil && !strings.HasPrefix(line, "dd ") && !strings.HasPrefix(line, "time ") && !strings.HasPrefix(line, "##") {
		return m[1]
	}
	if changesState.MatchString(line) {
		return line
	}
	if m := bareCommand.FindStringSubmatch(line); m != nil {
		return m[1] + m[2]
	}
	return ""
}
