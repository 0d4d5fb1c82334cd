package paste

import (
	"html"
	"regexp"
	"strings"

	"lull/internal/importer/scan"
)

const htmlTags = `(?:a|b|i|u|p|s|em|strong|mark|span|font|div|pre|code|tt|kbd|samp|br|blockquote|details|summary|h[1-6])`

var (
	htmlTag = regexp.MustCompile(`(?i)</?` + htmlTags + `(?: [^<>]*=[^<>]*)? ?/?>`)
	// htmlSign tells tags from a C++ template's arguments, which never close or stand at a line's start.
	htmlSign   = regexp.MustCompile(`(?i)(?:^|\s)<` + htmlTags + `[ >]|</` + htmlTags + `>|<br ?/?>`)
	htmlEntity = regexp.MustCompile(`&(?:lt|gt|amp|quot|nbsp|#\d{2,4}|#x[\da-fA-F]{2,4});`)
	forumTag   = regexp.MustCompile(`(?i)\[/?(?:b|i|u|i?code|quote|pre|color|size|font|spoiler)(?:=[^\]]*)?\]|\{(?:code|noformat|quote)(?::[^}]*)?\}`)
	fence      = regexp.MustCompile("^\\s*(?:```|~~~)+\\w*\\s*$|```")
	// emphasis needs its marks at the edges of words, which those of "char**" and "__schedule" are not.
	emphasis = regexp.MustCompile(`(^|[\s(=,])(?:\*\*([^*\s](?:[^*]*[^*\s])?)\*\*|[*_]{1,3}(\d[\d.,]* ?[\w/%]*[a-z%\d])[*_]{1,3}|` + "`([^`]+)`" + `)($|[\s,.:;)])`)
)

// unmark removes what a web page, a forum or Markdown adds to a line.
func unmark(text string) string {
	if len(text) > scan.MaxRowBytes {
		return text
	}
	if strings.Contains(text, "&") {
		text = htmlEntity.ReplaceAllStringFunc(text, func(entity string) string { return Printable(html.UnescapeString(entity)) })
	}
	if strings.Contains(text, "<") && htmlSign.MatchString(text) {
		text = htmlTag.ReplaceAllString(text, "")
	}
	if mayHoldForumTag(text) {
		text = forumTag.ReplaceAllString(text, "")
	}
	if strings.Contains(text, "```") || strings.Contains(text, "~~~") {
		text = fence.ReplaceAllString(text, "")
	}
	if mayHoldEmphasis(text) {
		for range 2 { // two neighbours share the space between them
			text = emphasis.ReplaceAllString(text, "$1$2$3$4$5")
		}
	}
	return text
}

// mayHoldForumTag spares the search in perf's frames, which are indented and full of brackets.
func mayHoldForumTag(text string) bool {
	return strings.Contains(text, "[/") || strings.HasPrefix(text, "[") || strings.HasPrefix(text, "{") || strings.HasSuffix(text, "}")
}

func mayHoldEmphasis(text string) bool {
	return strings.IndexByte(text, '*') >= 0 || strings.IndexByte(text, '`') >= 0 || strings.Contains(text, "/s_")
}

// unquote removes a mail's quote marks and keeps the indentation after them.
func unquote(text string) string {
	for {
		rest, quoted := strings.CutPrefix(scan.TrimIndent(text), ">")
		if !quoted {
			return text
		}
		text = strings.TrimPrefix(rest, " ")
	}
}
