package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func load(t *testing.T, text string, mode os.FileMode) (Config, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("c", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Chmod("c", mode); err != nil {
		t.Fatal(err)
	}
	return Load("c")
}

func TestErrorsNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"watch:\n  stepp: 1s":                                  `c:2: there is no key "stepp" here`,
		"# a\n\nwatch:\n  step: 5":                             `c:4: "5" is not a time`,
		"watch:\n  tier: ebpf\n  step: 2h":                     "c:3: step must be from 200ms to 1m0s",
		"watch:\n  tier: bpf":                                  `c:2: there is no tier "bpf"`,
		"watch:\n  sample_rate: fast":                          "c:2: this must be a number",
		"watch:\n  budget: 0%":                                 "c:2: budget must be from 0.1% to 100%",
		"watch:\n  budget: low":                                `c:2: "low" is not a percentage`,
		"otlp:\n  endpoint: file:///x":                         "c:2: ",
		"watch: 3":                                             "c:1: this must be keys with values",
		"watch: {}\nwatch: {}":                                 `c:2: mapping key "watch" already defined`,
		"watch:\n\tstep: 1s":                                   "c:2: found character",
		"watch: {}\n---\njobs: []":                             "c:2: a second document",
		"retention:\n  size: big":                              `c:2: "big" is not a size`,
		"retention:\n  age: -1h":                               "c:2: age must be above 0",
		"incidents:\n  drop: 30":                               "c:2: drop must be from 0.1 to 0.99",
		"incidents:\n  drop: .nan":                             "c:2: drop must be from",
		"incidents:\n  webhook: file:///secret":                "c:2: webhook must be an http or https URL",
		"targets:\n- {name: a, unit: a}\n- unit: b\n  name: a": `c:4: the name "a" is used twice`,
		"targets:\n- {name: a, unit: a}\n- {name: b, unit: b, process: b}":   "c:3: a target needs exactly one",
		"targets:\n- {name: machine, unit: a}":                               "c:2: the name \"machine\" is taken",
		"targets:\n- process: dd":                                            "c:2: each of the targets needs a name",
		"targets:\n- {name: a, process: /bin/dd}":                            `c:2: give the process's name, "dd"`,
		"jobs:\n- name: a\n  every: 1h\n  command: sleep 1":                  "c:4: this must be a list",
		"jobs:\n- name: a\n  command: [sleep]":                               "c:2: a job needs every",
		"jobs:\n- {name: a, every: 1d, command: [x], bench: [y]}":            "c:2: a job needs either",
		"jobs:\n- {name: a, every: 1d, command: [x]}\n- {name: 'b c', x: 1}": `c:3: there is no key "x"`,
	} {
		if _, err := load(t, text, 0o644); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestFilesWithNothingInThemGiveTheDefaults(t *testing.T) {
	for _, text := range []string{"", "# nothing\n", "---\n", "\ufeffwatch:\r\n  step: 5s\r\n", "watch:\ntargets:\n"} {
		if got, err := load(t, text, 0o644); err != nil || !cmp.Equal(got, Default()) {
			t.Errorf("%q: %v, %s", text, err, cmp.Diff(Default(), got))
		}
	}
}

func TestFileThatOthersCanWriteIsRefused(t *testing.T) {
	if _, err := load(t, "", 0o664); err == nil || !strings.Contains(err.Error(), "other users can change it") {
		t.Errorf("got %v", err)
	}
}

func TestTheExampleShowsTheDefaults(t *testing.T) {
	text, err := os.ReadFile(filepath.FromSlash("../../../packaging/examples/lull.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	got, err := load(t, string(text), 0o644)
	if err != nil || len(got.Targets) != 4 || got.Jobs[0].Spec().TimeoutSeconds != 600 {
		t.Fatalf("%+v, %v", got, err)
	}
	if got.Targets, got.Jobs = nil, nil; !cmp.Equal(got, Default()) {
		t.Error(cmp.Diff(Default(), got))
	}
}
