package wording

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"lull/analyze/internal/findings"
)

// The compiler cannot tell whether a stage and the catalogue agree, so this reads the stages' source.
func TestTheCatalogueAndTheStagesAgree(t *testing.T) {
	var source string
	for _, stage := range []string{"findings", "checks"} {
		files, _ := filepath.Glob("../" + stage + "/*.go")
		for _, file := range files {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			if !strings.HasSuffix(file, "_test.go") {
				source += string(text)
			}
		}
	}
	entries := maps.Clone(words().phrases)
	for key, advice := range words().advice {
		entries[key] += advice.Try + advice.Trade
	}
	for key, entry := range entries {
		if !strings.Contains(source, strconv.Quote(strings.TrimSuffix(strings.TrimSuffix(key, ".name"), ".confirmed"))) {
			t.Errorf("nothing says %s", key)
		}
		for _, blank := range blankPattern.FindAllString(entry, -1) {
			name, form, _ := strings.Cut(strings.Trim(blank, "${}"), ":")
			if !strings.Contains(source+`"subject", "ios", "Ios",`, strconv.Quote(name)) || form != "" && form != "place" && forms[form] == nil {
				t.Errorf("nothing fills %s in %s", blank, key)
			}
		}
	}
	for _, call := range regexp.MustCompile(`\b(?:say|toMeasure|inProgram|inSurroundings|step)\("([^"]+)"|\b(?:advise|onSetting|onLimit|takeFrom)\(.*?"([^"]+)"\)`).FindAllStringSubmatch(source, -1) {
		if key := call[1] + call[2]; entries[key] == "" {
			t.Errorf("the catalogue lacks %s", key)
		}
	}
}

func TestAValueIsNeverReadAsABlank(t *testing.T) {
	b := blanks{"subject": "${share}", "share": findings.Figure{Value: 1.5, Unit: "ratio"}}
	if got := b.fill("${subject} has ${share}, or ${share:part}, and ${nothing}"); got != "${share} has 150%, or 100%, and ${nothing}" {
		t.Errorf("got %q", got)
	}
}
