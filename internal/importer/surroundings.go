package importer

import (
	"regexp"
	"strings"
)

// surroundings is what the text around the results says about those that follow.
type surroundings struct {
	command command
	// heading is a caption such as "with the patch", or the last change to a setting.
	heading string

	// records are those of a dd that has printed no summary.
	records float64

	// GNU time prints these ahead of its figures.
	timedCommand string
	failure      *int
}

// A command is a line typed at a shell.
type command struct {
	text   string // without the prompt, sudo and time
	timed  bool
	serial int // tells two uses of one command apart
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

// observe takes note of a line that belongs to no format.
func (s *surroundings) observe(line string) {
	if len(line) > maxRowBytes || isBlank(line) {
		return
	}
	line = squeeze(line)
	if typed := typedCommand(line); typed != "" {
		s.command = command{wrappers.ReplaceAllString(typed, ""), timeWord.MatchString(typed), s.command.serial + 1}
		s.records = 0
		if changesState.MatchString(s.command.text) && !strings.Contains(typed, "drop_caches") {
			s.heading = "after " + s.command.text
		}
	} else if m := caption.FindStringSubmatch(line); m != nil {
		if text := m[1] + m[2] + m[3]; !notCaption.MatchString(text) {
			s.heading = text
		}
	}
}

var leadingCaption = regexp.MustCompile(`^[\s#/*-]*(\pL[^:]{0,40}?) ?:\s+\d`)

// inlineCaption returns the "ext4" of "ext4: 1024 bytes copied", or "".
func inlineCaption(line string) string {
	if m := leadingCaption.FindStringSubmatch(line); m != nil && !notCaption.MatchString(m[1]) && !timeLabelled.MatchString(line) {
		return squeeze(m[1])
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
