package analyze_test

import (
	"encoding/json"
	"testing"

	"lull/analyze"
)

func TestStoredFindingsLoad(t *testing.T) {
	for _, stored := range []string{
		`{"id":"limit","text":"Held.","try":"Raise it."}`,
		`{"id":"limit","text":"Held.","try":"Raise it.","subject":"/g/io.max","actions":[{"kind":"setting","text":"Raise it."}]}`,
	} {
		var finding analyze.Finding
		if err := json.Unmarshal([]byte(stored), &finding); err != nil {
			t.Fatal(err)
		}
		if again, _ := json.Marshal(finding); string(again) != stored || finding.TryIsCommand() {
			t.Errorf("%s came back as %s", stored, again)
		}
	}
}
