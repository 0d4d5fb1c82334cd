package classify

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"lull/analyze/cause"
	"lull/analyze/internal/symbol"
)

//go:embed rules/*.txt
var ruleFiles embed.FS

var builtIn = sync.OnceValue(func() *ruleBook {
	book, err := parseRules(ruleFiles)
	if err != nil {
		panic(err) // the files are part of the program, and every test parses them
	}
	return book
})

// A ruleBook is all the rules. It does not change once it is parsed.
type ruleBook struct {
	running, blocked, profiled table
	sets                       map[string]setMask
	index                      index
}

var kinds = map[string]verdict{
	"completion": {cause.Read, Completion},
	"event":      {cause.Unknown, Event},
	"child":      {cause.Unknown, Child},
	"futex":      {cause.Lock, Futex},
}

type parser struct {
	*ruleBook
	members map[string][]string // the patterns of each set
	table   *table
	stage   stageID
}

func parseRules(files fs.FS) (*ruleBook, error) {
	book := &ruleBook{sets: map[string]setMask{}, index: index{exact: map[string][]target{}, globs: map[string][]glob{}}}
	p := parser{ruleBook: book, members: map[string][]string{}}
	for _, file := range []struct {
		path  string
		table *table
	}{
		{"rules/sets.txt", new(table)},
		{"rules/running.txt", &book.running},
		{"rules/blocked.txt", &book.blocked},
		{"rules/profiled.txt", &book.profiled},
	} {
		text, err := fs.ReadFile(files, file.path)
		if err != nil {
			return nil, err
		}
		p.table = file.table
		for _, statement := range statements(string(text)) {
			if err := p.parse(statement); err != nil {
				return nil, fmt.Errorf("%s: %.40q: %w", file.path, statement, err)
			}
		}
	}
	return book, nil
}

// statements drops comments, and joins indented lines to the line before.
func statements(text string) (all []string) {
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		switch words := strings.TrimSpace(line); {
		case words == "":
		case line[0] == ' ' && len(all) > 0:
			all[len(all)-1] += " " + words
		default:
			all = append(all, words)
		}
	}
	return all
}

func (p *parser) parse(statement string) error {
	if statement == "stage" {
		p.stage++
		*p.table = append(*p.table, p.stage)
		return nil
	}
	before, after, _ := strings.Cut(statement, ":")
	head := strings.Fields(before)
	patterns, err := p.expand(strings.Fields(after))
	if err != nil {
		return err
	}
	var to target
	switch {
	case len(head) == 0 || len(patterns) == 0:
		return errors.New("want a verdict or a set, a colon and patterns")
	case len(head) == 1 && head[0][0] == '@':
		to.set, err = p.defineSet(head[0][1:], patterns)
	default:
		to.rule, err = p.parseRule(head)
	}
	for _, pattern := range patterns {
		p.index.add(pattern, to)
	}
	return err
}

// expand replaces the names of sets by their patterns.
func (p *parser) expand(words []string) (patterns []string, err error) {
	for _, word := range words {
		name, isSet := strings.CutPrefix(word, "@")
		switch {
		case isSet && p.members[name] == nil:
			return nil, fmt.Errorf("no set %s", word)
		case isSet:
			patterns = append(patterns, p.members[name]...)
		case symbol.Plain(word) != word:
			return nil, fmt.Errorf("%s can never match: write %s", word, symbol.Plain(word))
		default:
			patterns = append(patterns, word)
		}
	}
	return patterns, nil
}

func (p *parser) defineSet(name string, patterns []string) (setMask, error) {
	set := setMask(1) << len(p.sets)
	if set == 0 || p.sets[name] != 0 {
		return 0, errors.New("the set is defined twice, or is one too many")
	}
	p.sets[name], p.members[name] = set, patterns
	return set, nil
}

func (p *parser) parseRule(head []string) (*rule, error) {
	if len(*p.table) == 0 {
		return nil, errors.New("a rule comes before the first stage")
	}
	r := &rule{stage: p.stage}
	switch word := head[0]; {
	case word == "pass":
		r.action = pass
	case word == "stop":
		r.action = stop
	case kinds[word].cause != "":
		r.verdict = kinds[word]
	case slices.Contains(cause.All(), cause.Cause(word)):
		r.cause = cause.Cause(word)
	default:
		return nil, fmt.Errorf("no verdict %s", word)
	}
	for _, word := range head[1:] {
		switch set := p.sets[strings.TrimPrefix(word, "in@")]; {
		case word == "direct":
			r.direct = true
		case word == "alone":
			r.alone = true
		case strings.HasPrefix(word, "in@") && set != 0:
			r.in |= set
		default:
			return nil, fmt.Errorf("no condition %s", word)
		}
	}
	return r, nil
}
