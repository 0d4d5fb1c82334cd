package importertest

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"

	"lull/analyze"
	"lull/internal/importer"
	"lull/recording"
)

// Fuzz checks that any input is refused, or gives a recording that can be saved, shown and analysed.
func Fuzz(f *testing.F, seeds []Example) {
	for _, e := range seeds {
		f.Add(e.Input)
	}
	f.Fuzz(func(t *testing.T, input string) {
		var set importer.Set
		var shown strings.Builder
		if err := set.Add("in", strings.NewReader(input)); err != nil {
			shown.WriteString(err.Error())
		} else {
			checkStorable(t, set.Recording())
			checkAnalysable(t, set.Recording())
			if _, err := json.Marshal(set.Summary()); err != nil {
				t.Fatal(err)
			}
			if err := set.Summary().WriteText(&shown); err != nil {
				t.Fatal(err)
			}
		}
		if strings.ContainsFunc(shown.String(), func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			t.Fatalf("a control character reaches the terminal: %q", shown.String())
		}
	})
}

// checkAnalysable leans on JSON, which refuses a figure that is not finite.
func checkAnalysable(t *testing.T, rec *recording.Recording) {
	t.Helper()
	report, err := analyze.Explain(rec, analyze.Options{})
	if err != nil {
		return // nothing in it was measured
	}
	diff, _ := analyze.Compare(rec, rec, analyze.Options{})
	if _, err := json.Marshal([]any{report, diff}); err != nil {
		t.Fatal(err)
	}
	if diff != nil && (diff.Verdict == analyze.Slower || diff.Verdict == analyze.Faster) {
		t.Fatalf("the input is %s than itself", diff.Verdict)
	}
}
