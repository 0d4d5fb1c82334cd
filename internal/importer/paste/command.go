package paste

import (
	"regexp"
	"slices"
	"strings"

	"lull/internal/importer/scan"
)

// A Command is a line typed at a shell.
type Command struct {
	Text   string // without the prompt, sudo and time
	Place  string // the machine and folder that the prompt shows
	Timed  bool
	Serial int // tells two uses of one command apart
}

const tools = `(?:fio|iostat|vmstat|hdparm|sysbench|strace|rsync|iozone|bonnie\+\+|pg_test_fsync)`

var (
	prompt      = regexp.MustCompile(`^((?:\S+ ){0,3}?(?:\S*[^\s\d-])?[#$%>❯] |\S*[@:]\S*[#$%>] ?|[A-Za-z][\w.-]*[#$%>] |➜ +\S+ )\s*([\w./(~{].*)$`)
	bareCommand = regexp.MustCompile(`^((?:sudo |/usr/bin/)?time .*[-/=].*|(?:sudo |\./)?` + tools + ` -\S.*|for \w+ in .*; do .*)|(?:^|[\s"'(:])((?:time )?dd (?:if|of|bs|count)=[^"]*)`)
	// shellLike tells a command behind root's prompt from a comment.
	shellLike = regexp.MustCompile(`^(?:(?:sudo|time|g?dd|cd|for|while|ssh|u?mount|sysctl|modprobe|blockdev|perf|zfs|zpool|cp|tar|make|` + tools + `|` + harmlessNames + `)(?:$|[ ;])|\S*[/=(]|\S+\.\w|\S+ --?\w)|[|;>] ?\S`)

	timeWord     = regexp.MustCompile(`(?:^|[\s;(/\\])time\s`)
	wrappers     = regexp.MustCompile(`^(?:(?:sudo|env|command|LC_\w+=\S+|LANG=\S+|\S*\btime(?: -[pvl]+| (?:-f|--format)[ =]?(?:"[^"]*"|'[^']*'|\S+))*) )+`)
	changesState = regexp.MustCompile(`^(?:echo .*(?:>|tee) ?/(?:sys|proc)/|sysctl .*=|mount .*-o|hdparm -[aAWdcmu] ?\d|blockdev --set|modprobe |tuned-adm profile )`)
	// harmless matches the commands that people type between repeats.
	harmless = regexp.MustCompile(`^(?:` + harmlessNames + `)(?:$|[ ;])|drop_caches`)
)

const harmlessNames = `sync|rm|ls|ll|sleep|clear|date|echo|cat|df|du|free|pwd|uname|uptime|lsblk|grep|done`

// parseCommand reads a line that was typed at a shell. Its Text is "" for any other line.
func parseCommand(line string) Command {
	var place, typed string
	unprompted := strings.HasPrefix(line, "dd ") || strings.HasPrefix(line, "time ") || strings.HasPrefix(line, "##")
	if m := prompt.FindStringSubmatch(line); m != nil && !unprompted && !isComment(m[1], m[2]) {
		place, typed = promptPlace(m[1]), m[2]
	} else if changesState.MatchString(line) {
		typed = line
	} else if m := bareCommand.FindStringSubmatch(line); m != nil {
		typed = m[1] + m[2]
	}
	return Command{Text: wrappers.ReplaceAllString(typed, ""), Place: place, Timed: timeWord.MatchString(typed)}
}

func isComment(prompt, text string) bool { return prompt == "# " && !shellLike.MatchString(text) }

// promptPlace drops a prompt's punctuation, and numbers such as the time of day.
func promptPlace(prompt string) string {
	parts := strings.FieldsFunc(prompt, func(r rune) bool { return strings.ContainsRune(" :[]()#$%>❯➜+", r) })
	return strings.Join(slices.DeleteFunc(parts, scan.IsInteger), " ")
}

var (
	loop = regexp.MustCompile(`\bfor (\w+) in ([^;]+); ?do (.*)`)
	// counting matches the lists with which a loop repeats its body.
	counting = regexp.MustCompile(`^(?:\{[01]\.\.\d+\}|\W*seq (?:[01] )?\d+\W*|(?:0 )?1 2(?: 3(?: 4(?: 5(?: \d+)*)?)?)?)$`)
	// variablePlace matches a variable that picks a device or a folder.
	variablePlace = regexp.MustCompile(`/dev/\w*\$|\$\{?\w+\}?/`)
)

// LoopValues returns the values that a loop gives its body, or nil if the command is no loop or only repeats itself.
func (c Command) LoopValues() []string {
	m := loop.FindStringSubmatch(c.Text)
	if m == nil || !strings.Contains(strings.ReplaceAll(m[3], "${", "$"), "$"+m[1]) {
		return nil
	}
	if counting.MatchString(strings.TrimSpace(m[2])) && !variablePlace.MatchString(m[3]) {
		return nil
	}
	return strings.Fields(m[2])
}
