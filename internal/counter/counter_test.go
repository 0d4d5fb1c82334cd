//go:build unix

package counter

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestAPatternTellsARateFromATotal(t *testing.T) {
	for _, c := range []struct {
		pattern, output string
		want            float64
		note            string
	}{
		{`tps = ([0-9.]+)`, "tps = 1\ntps = 1370.5 (without connecting)\n", 13705, "a rate"},
		{`processed: (\d+)`, "transactions processed: 9000", 9000, "a total"},
		{`([\d.]+) requests per`, "SET: 12.5 requests per\rSET: 250.00 requests per second, p50=1\r\n", 2500, "a rate"},
		{`([\d,]+) requests`, "\x1b[1m40,000 requests\x1b[0m in 10s, 4000/s\n", 40000, "a total"},
		{`Requests/sec: +(\S+)`, "Requests/sec:   1.5k\n", 15000, "a rate"},
		{`n=(\d+)`, "n=500 tps=50\n", 500, "a total"},
		{`(?P<count>\d+)/s`, "7/s\n", 7, "a total"},
		{`(?P<rate>\d+)`, strings.Repeat("x", 3*longestLine) + "\n7\n", 70, "a rate"},
		{`tps = (\S+)`, "tps = 13,5\n", 0, "no number"},
		{`tps = (\S+)`, "nothing\n", 0, "no line"},
	} {
		p, err := NewPattern(c.pattern)
		if err != nil {
			t.Fatal(err)
		}
		onward, _ := os.Create(filepath.Join(t.TempDir(), "out"))
		tap, _ := p.Tap(onward)
		if _, err := tap.WriteString(c.output); err != nil {
			t.Fatal(err)
		}
		got, note := p.Total(10 * time.Second)
		if passed, _ := os.ReadFile(onward.Name()); got != c.want || !strings.Contains(note, c.note) || string(passed) != c.output {
			t.Errorf("%s: %v and %q, with %d of %d bytes passed on", c.pattern, got, note, len(passed), len(c.output))
		}
	}
	if _, err := NewPattern(`tps`); err == nil || !strings.Contains(err.Error(), "one group") {
		t.Errorf("a pattern with no group: %v", err)
	}
}

func TestACounterSurvivesAReset(t *testing.T) {
	file := filepath.Join(t.TempDir(), "n")
	c := &Command{line: "cat " + file}
	for _, value := range []string{"100\n", " 160\r\n", "5", "", "45"} {
		if err := os.WriteFile(file, []byte(value), 0o600); err != nil {
			t.Fatal(err)
		}
		c.poll(t.Context())
		if _, known, _ := c.Latest(); known != (strings.Contains(value, "160") || value == "45") {
			t.Errorf("after %q, known is %v", value, known)
		}
	}
	if c.grown != 100 {
		t.Errorf("it grew by %v", c.grown)
	}
	for line, want := range map[string]string{"echo no table >&2; exit 3": "no table", "echo 1 2": "one number"} {
		if err := Check(line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", line, err)
		}
	}
}
