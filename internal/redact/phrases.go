package redact

import (
	"regexp"
	"slices"
	"strings"
)

var (
	phraseWord = regexp.MustCompile(`[^\s(),]+`)
	figure     = regexp.MustCompile(`^#?\d+(?:\.\d+)?(?:[kmgt]i?b?|b|[mµ]?s|%)?$`)
	diskName   = regexp.MustCompile(`^(?:(?:[shv]|xv)d[a-z]{1,2}\d*|nvme\d+n\d+(?:p\d+)?|(?:loop|md|dm-|zram|mmcblk)\d+)$`)
)

// commonWords are those of which Lull and the tools that it imports make the names of tests, and the plainest that a caption has.
var commonWords = strings.Fields(`
	read write reread rewrite reads writes copy scan create delete stat seeks trim mix mixed load warm cold up warmup run test time all
	random rand randread randwrite randrw rw seq sequential backward stride record fread freread fwrite frewrite pread pwrite per char block
	raw direct buffered cached disk file files device machine pipe memory mmap small large deep lock group threads processes readers writers
	sync dsync fsync fdatasync datasync open nocache one two non synced
	dd fio iozone bonnie sysbench hdparm rsync cp tar cat
	bytes ops requests runs rows records queries transactions seconds cpu size depth fetched share
	whole process cgroup unit container
	b kb kib mb mib gb gib tb tib s ms
	base new old before after with without good bad fast slow a of on in to and the no`)

// common reports whether a word can tell nothing about a machine or its data.
func common(word string) bool {
	word = strings.TrimSuffix(strings.ToLower(word), ":")
	if parts := strings.Split(word, "/"); len(parts) == 2 {
		return figure.MatchString(parts[0]) && figure.MatchString(parts[1]) // a file's size and a record's
	}
	parts := strings.Split(strings.ReplaceAll(word, "_", "-"), "-")
	private := func(part string) bool { return !slices.Contains(commonWords, part) && !figure.MatchString(part) }
	// Several numbers in one word may be an address or a date.
	figures := len(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return !figure.MatchString(part) }))
	return diskName.MatchString(word) || figures <= 1 && !slices.ContainsFunc(parts, private)
}

// phrase scrubs the name of a phase or a label. No pattern tells a host or a relative path from
// any other word there, so only common words stay. The parentheses and slashes that the analysis reads stay too.
func (s *scrubber) phrase(text string) string {
	return phraseWord.ReplaceAllStringFunc(text, func(word string) string {
		switch {
		case s.names[word] != "":
			return s.alias(s.names[word], word)
		case common(word), s.programs[word]:
			return word
		case strings.Contains(word, "/"):
			return s.path(word)
		}
		return s.alias("word", word)
	})
}
