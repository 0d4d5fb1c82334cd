package redact

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"lull/internal/text/owner"
	"lull/recording"
)

var (
	absolutePath = regexp.MustCompile(`(^|[\s=:,"'(\[<>])((?:~[\w-]*|\.{1,2})?/[^\s:,;"'()<>\]]+)`)
	homeOwner    = regexp.MustCompile(`/(?:home|Users)/([^/\s,:]+)`)
	// Mount options and kernel parameters that name a machine, an account or a volume.
	privateOption = regexp.MustCompile(`(?i)\b((?:\w*addr|\w*host(?:name)?|user(?:name)?|user_id|[ug]id|domain|unc|ip|\w*root|resume|\w*uuid|\w*label|lv|ds|\w*pass(?:word)?|\w*secret|\w*token|machine_id|netconsole)=)([^\s,]+)`)
	quotation     = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	userAtHost    = regexp.MustCompile(`[\w.-]+@[A-Za-z][\w.-]*`)
	remoteHost    = regexp.MustCompile(`[\w.-]+:/`)
	// The kernel's own files are the same on every machine, and advice needs them.
	publicPath = regexp.MustCompile(`^/(?:proc/(?:sys/|[a-z_]+\.?$)|sys/(?:block|class|devices|kernel|module)/|dev/(?:null|zero)$)`)
	cgroupRoot = regexp.MustCompile(`^/sys/fs/cgroup(?:/(?:unified|cpu|cpu,cpuacct|memory|blkio))?(?:/|$)`)
)

// minArgument is the length under which an argument is too common to be looked for in sentences.
const minArgument = 4

// A scrubber hands out stand-ins and finds private words in text.
type scrubber struct {
	aliases map[[2]string]string
	counts  map[string]int
	// names and arguments map the words to look for to their kinds.
	names, arguments map[string]string
	// programs are those that keep their names.
	programs map[string]bool
	// narrowed is true if only some programs were picked as the workload.
	narrowed bool
}

func newScrubber() *scrubber {
	return &scrubber{map[[2]string]string{}, map[string]int{}, map[string]string{}, map[string]string{}, map[string]bool{}, false}
}

func (s *scrubber) alias(kind, value string) string {
	if value == "" {
		return ""
	}
	key := [2]string{kind, value}
	if s.aliases[key] == "" {
		s.counts[kind]++
		s.aliases[key] = fmt.Sprintf("[%s%d]", kind, s.counts[kind])
	}
	return s.aliases[key]
}

// learn notes the names that may turn up in other text.
func (s *scrubber) learn(run *recording.Run) {
	hosts := map[string]bool{run.Host: true}
	for i := range run.Threads {
		hosts[string(run.Threads[i].Host)] = true
	}
	for host := range hosts {
		short, _, _ := strings.Cut(host, ".")
		s.names[host], s.names[short] = "host", "host"
	}
	delete(s.names, "")
	texts := append([]string{run.Target}, run.Command...)
	for _, frame := range run.Frames {
		texts = append(texts, frame.Module)
	}
	for _, text := range texts {
		for _, match := range homeOwner.FindAllStringSubmatch(text, -1) {
			s.names[match[1]] = "user"
		}
	}
	for i, argument := range run.Command {
		_, value, _ := strings.Cut(argument, "=")
		for _, word := range []string{argument, value} {
			if i > 0 && len(word) >= minArgument {
				s.arguments[word] = "arg"
			}
		}
	}
	for _, phase := range run.Phases {
		if len(phase.Name) >= minArgument && slices.ContainsFunc(phraseWord.FindAllString(phase.Name, -1), func(word string) bool { return !common(word) }) {
			s.arguments[phase.Name] = "phase"
		}
	}
	for _, series := range run.Series {
		if series.Name == recording.DeclaredWork && series.Of != "" && !common(series.Of) {
			s.arguments[series.Of] = "unit"
		}
	}
	if run.Tier == recording.TierImported && run.Target != "" {
		s.arguments[run.Target] = "input"
	}
}

// onHost scrubs a name that may start with a machine's, as those of a joined machine's disks and cgroups do: "db1:sda".
func (s *scrubber) onHost(name string, scrub func(string) string) string {
	if host, rest, found := strings.Cut(name, ":"); found && s.names[host] == "host" {
		return s.alias("host", host) + ":" + scrub(rest)
	}
	return scrub(name)
}

// disk keeps the kernel's name for one.
func (s *scrubber) disk(name string) string {
	return s.onHost(name, func(name string) string { return name })
}

func public(path string) bool { return publicPath.MatchString(path) }

// path replaces each part of a path, so that a cgroup stays beneath its ancestors.
func (s *scrubber) path(path string) string {
	if public(path) {
		return path
	}
	root := cgroupRoot.FindString(path)
	parts := strings.Split(path[len(root):], "/")
	for i, part := range parts {
		parts[i] = s.pathPart(part)
	}
	return root + strings.Join(parts, "/")
}

// pathPart gives a service or a container a stand-in that still looks like one, so that its cgroups stay one unit.
func (s *scrubber) pathPart(part string) string {
	switch unit := owner.Of("/" + part); {
	case part == "." || part == "..":
		return part
	case unit == part && part != "":
		return s.alias("path", strings.TrimSuffix(part, ".service")) + ".service"
	case unit != "":
		const shown, hidden = 12, 52 // digits of an id
		return fmt.Sprintf("%0*s%0*d", shown, strings.Trim(s.alias("id", unit), "[id]"), hidden, 0)
	}
	return s.alias("path", part)
}

func (s *scrubber) paths(text string) string {
	if !strings.Contains(text, "/") {
		return text
	}
	return replaceTail(absolutePath, text, s.path)
}

// text scrubs a name or a setting's value.
func (s *scrubber) text(text string) string {
	text = replaceTail(privateOption, text, func(value string) string { return s.alias("value", value) })
	text = s.paths(text)
	text = userAtHost.ReplaceAllStringFunc(text, func(match string) string { return s.alias("user", match) })
	text = remoteHost.ReplaceAllStringFunc(text, func(match string) string { return s.alias("host", match[:len(match)-2]) + ":/" })
	return s.words(text, s.names)
}

// sentence scrubs Lull's own prose, which may name the command's arguments, and quotes any other text of the user's.
func (s *scrubber) sentence(text string) string {
	text = quotation.ReplaceAllStringFunc(text, func(quoted string) string { return s.alias("text", quoted) })
	return s.text(s.words(text, s.arguments))
}

// replaceTail rewrites the second group of each match of a pattern that has two.
func replaceTail(pattern *regexp.Regexp, text string, replace func(string) string) string {
	var out strings.Builder
	done := 0
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		out.WriteString(text[done:match[4]] + replace(text[match[4]:match[5]]))
		done = match[5]
	}
	return out.String() + text[done:]
}

// words replaces whole words, the longest first.
func (s *scrubber) words(text string, kinds map[string]string) string {
	inWord := func(r rune, _ int) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }
	for _, word := range slices.SortedFunc(maps.Keys(kinds), longestFirst) {
		parts := strings.Split(text, word)
		text = parts[0]
		for _, after := range parts[1:] {
			if inWord(utf8.DecodeLastRuneInString(text)) || inWord(utf8.DecodeRuneInString(after)) {
				text += word + after
			} else {
				text += s.alias(kinds[word], word) + after
			}
		}
	}
	return text
}
