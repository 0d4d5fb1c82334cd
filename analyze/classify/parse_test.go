package classify

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestGlob(t *testing.T) {
	for _, test := range []struct {
		pattern, name string
		want          bool
	}{
		{"ext4_*", "ext4_", true}, {"ext4_*", "my_ext4_x", false}, {"*_iter", "read_iter", true},
		{"a*b*c", "a_b_c", true}, {"a*b*c", "a_c_b", false}, {"ab*ba", "aba", false},
	} {
		g := glob{parts: strings.Split(test.pattern, "*")}
		if got := g.matches(test.name); got != test.want {
			t.Errorf("%s matches %s: %t", test.pattern, test.name, got)
		}
	}
}

func TestMistakesInRulesAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"cpu.fs: a":                    "before the first stage",
		"stage\ncpu.disk: a":           "no verdict cpu.disk",
		"stage\ncpu.fs in@nothing: a":  "no condition",
		"stage\ncpu.fs: @nothing":      "no set @nothing",
		"stage\ncpu.fs a":              "a colon",
		"stage\ncpu.fs: __block_write": "write block_write",
		"@a: x\n@a: y":                 "defined twice",
	} {
		_, err := parseRules(fstest.MapFS{"rules/sets.txt": {}, "rules/running.txt": {Data: []byte(text)}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestNoPatternIsHiddenByAnEarlierRule(t *testing.T) {
	index := builtIn().index
	checkReached := func(name string, own *rule) {
		for _, r := range index.match(name).rules {
			if own == nil || r == own {
				return
			}
			always := r.in == 0 && !r.direct && !r.alone
			if always && r.stage == own.stage && (r.action != own.action || r.verdict != own.verdict) {
				t.Errorf("%s never reaches its rule for %q", name, own.cause)
				return
			}
		}
	}
	for name, targets := range index.exact {
		for _, target := range targets {
			checkReached(name, target.rule)
		}
	}
	for _, globs := range index.globs {
		for _, g := range globs {
			checkReached(strings.Join(g.parts, "?"), g.rule)
		}
	}
}
