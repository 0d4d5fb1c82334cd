// Package replay_test holds the built program to what it says of real recordings.
// The recordings are never written again. Their golden files change only where a result does.
package replay_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"lull/test/lab"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// released2 holds recordings of 6e4fc0b that between them use every field of format 2.
const released2 = "../../recording/testdata/format2"

// A replay is a command line, and the name of its golden files.
type replay struct {
	name string
	args []string
}

// replays reports on every recording but the base of a pair, and compares each pair.
func replays(t *testing.T, folder string) (all []replay) {
	paths, _ := filepath.Glob(folder + "/*.lull")
	if len(paths) == 0 {
		t.Fatalf("%s has no recordings", folder)
	}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".lull")
		switch pair, isBase := strings.CutSuffix(name, "-base"); {
		case isBase:
			all = append(all, replay{pair + ".diff", []string{"diff", path, folder + "/" + pair + "-new.lull"}})
		case name == "ab":
			all = append(all, replay{name + ".diff", []string{"diff", path}})
		default:
			all = append(all, replay{strings.TrimSuffix(name, "-new") + ".report", []string{"report", path}})
		}
	}
	return all
}

func TestRecordingsGiveTheirGoldenOutput(t *testing.T) {
	for name, folder := range map[string]string{"format1": "testdata/format1", "format2": "testdata/format2", "released2": released2} {
		for _, r := range replays(t, folder) {
			golden := filepath.Join("testdata/golden", name, r.name)
			t.Run(name+"/"+r.name, func(t *testing.T) {
				check(t, golden+".txt", lull(t, r.args...))
				check(t, golden+".json", steady(t, lull(t, append(r.args, "--json")...)))
			})
		}
	}
}

func lull(t *testing.T, args ...string) []byte {
	t.Helper()
	output, err := exec.Command(lab.Binary(t), args...).Output()
	if err != nil {
		t.Fatalf("lull %q: %v", args, err)
	}
	return output
}

// steady rounds the numbers, whose last digits follow the order of a sum, and gives each row of a list one line.
func steady(t *testing.T, text []byte) []byte {
	var value any
	if err := json.Unmarshal(text, &value); err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(rounded(value)); err != nil {
		t.Fatal(err)
	}
	return []byte(strings.NewReplacer(`},{"`, "},\n{\"", `:[{"`, ":[\n{\"", `],"`, "],\n\"").Replace(out.String()))
}

func rounded(value any) any {
	switch v := value.(type) {
	case float64:
		return json.Number(strconv.FormatFloat(v, 'g', 5, 32))
	case []any:
		for i := range v {
			v[i] = rounded(v[i])
		}
	case map[string]any:
		for key := range v {
			// The long tail of functions is single samples, which tie.
			if list, ok := v[key].([]any); ok && key == "functions" {
				v[key] = list[:min(len(list), 4)]
			}
			v[key] = rounded(v[key])
		}
	}
	return value
}

func check(t *testing.T, path string, got []byte) {
	t.Helper()
	if *update {
		_ = os.MkdirAll(filepath.Dir(path), 0o755) // writing reports the failure
		if err := os.WriteFile(path, got, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(strings.Split(string(want), "\n"), strings.Split(string(got), "\n")); diff != "" {
		t.Errorf("%s differs (-want +got); -update rewrites it:\n%s", path, diff)
	}
}
