package cmdline

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// token matches a comment, a redirection, the end of a command, or a word with its quotes.
	token = regexp.MustCompile(`(?s)(#[^\n]*)|(\d?[<>]+[&|]?)|([;&|()\n` + "`" + `])|` +
		`((?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s;&|()<>'"\\` + "`" + `])+)`)
	quoting   = regexp.MustCompile(`(?s)'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)`)
	parameter = regexp.MustCompile(`\$\d|\$\{\d\}`)
	keywords  = strings.Fields("do then else elif if while until exec time ! {")
)

// script finds the names in a shell script. It knows quotes, redirections, cd and the parameters from $0 on.
func (f *finder) script(text string, parameters []string, nesting int) {
	defer func(dir string) { f.dir = dir }(f.dir)
	var words []string
	var redirection string
	for _, match := range token.FindAllStringSubmatch(text, 16*maxNames) {
		word := quoting.ReplaceAllString(match[4], "$1$2$3")
		if !strings.HasPrefix(match[4], "'") {
			word = expand(word, parameters)
		}
		switch {
		case match[1] != "":
		case match[2] != "":
			redirection = match[2]
		case match[3] != "":
			f.simpleCommand(words, nesting)
			words = nil
		case redirection != "":
			f.redirect(redirection, word, words)
			redirection = ""
		case len(words) > 0 || !slices.Contains(keywords, word):
			words = append(words, word)
		}
	}
	f.simpleCommand(words, nesting)
}

func expand(word string, parameters []string) string {
	return parameter.ReplaceAllStringFunc(word, func(reference string) string {
		if n := int(strings.Trim(reference, "${}")[0] - '0'); n < len(parameters) && len(word)+len(parameters[n]) < maxPath {
			return parameters[n]
		}
		return reference
	})
}

func (f *finder) redirect(operator, target string, words []string) {
	switch strings.TrimPrefix(operator, "1") {
	case "<":
		f.add(target, Data)
	case ">", ">>", ">|":
		if slices.Equal(words, []string{"echo", "$$"}) {
			f.add(target, Joined)
		} else {
			f.add(target, Output)
		}
	}
}

func (f *finder) simpleCommand(words []string, nesting int) {
	for len(words) > 0 && strings.Contains(words[0], "=") { // assignments, such as DIR=/mnt
		f.argument(words[0])
		words = words[1:]
	}
	if len(words) > 0 && words[0] == "echo" {
		return
	}
	f.command(words, nesting)
	if len(words) == 2 && words[0] == "cd" {
		if f.dir = f.absolute(words[1]); strings.ContainsAny(words[1], "$~") {
			f.dir = ""
		}
	}
}
