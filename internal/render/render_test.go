package render

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/perf/benchfmt"

	"lull/analyze"
	"lull/internal/render/doc"
	"lull/internal/text/plain"
	"lull/test/rendertest"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func rendered(t *testing.T, analysis any, options Options) string {
	t.Helper()
	var out strings.Builder
	var err error
	switch analysis := analysis.(type) {
	case *analyze.Report:
		err = Report(&out, analysis, options)
	case *analyze.Diff:
		err = Diff(&out, analysis, options)
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func repeated() *analyze.Diff {
	diff := rendertest.Diff()
	diff.Interval = &analyze.Interval{Low: -0.76, High: -0.7}
	diff.Base.Runs, diff.Base.Throughputs = 3, []float64{670e6, 680e6, 690e6}
	diff.New.Runs, diff.New.Throughputs = 3, []float64{180e6, 184e6, 188e6}
	for i, row := range diff.Causes {
		diff.Causes[i].Interval = &analyze.Interval{Low: row.NewCost - row.BaseCost - 1e-10, High: row.NewCost - row.BaseCost + 1e-10}
	}
	return diff
}

func unchanged() *analyze.Diff {
	diff := rendertest.Diff()
	diff.Verdict, diff.Summary, diff.HasShares, diff.ThroughputChange = analyze.Same, []string{"Throughput is the same."}, false, 0
	diff.Base, diff.Findings, diff.Checks, diff.Changes = diff.New, nil, nil, nil
	for i, row := range diff.Causes {
		diff.Causes[i] = analyze.CauseDiff{Cause: row.Cause, BaseCost: row.NewCost, NewCost: row.NewCost}
	}
	return diff
}

func phased() *analyze.Diff {
	worst, other := rendertest.Diff(), unchanged()
	worst.Name, other.Name = "read", "random write"
	worst.Causes[2].UpperBound = true
	top := *worst
	top.Phases = []*analyze.Diff{worst, other}
	return &top
}

func TestGolden(t *testing.T) {
	all := Options{Detail: doc.Detail{All: true}}
	for name, test := range map[string]struct {
		analysis any
		options  Options
	}{
		"report.txt":     {rendertest.Report(), Options{}},
		"report-all.txt": {rendertest.Report(), all},
		"diff.txt":       {rendertest.Diff(), Options{}},
		"diff.md":        {rendertest.Diff(), Options{Format: Markdown}},
		"repeats.txt":    {repeated(), Options{}},
		"same.txt":       {unchanged(), Options{}},
		"phases.txt":     {phased(), Options{}},
		"phases.bench":   {phased(), Options{Format: Benchstat}},
	} {
		t.Run(name, func(t *testing.T) {
			got, path := rendered(t, test.analysis, test.options), filepath.Join("testdata", name)
			if *update {
				if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(string(want), got); diff != "" {
				t.Errorf("-want +got (-update accepts it):\n%s", diff)
			}
		})
	}
}

func TestHostileNamesStayText(t *testing.T) {
	for _, format := range []Format{Text, Markdown, JSON, Benchstat} {
		out := rendered(t, rendertest.HostileReport(), Options{Format: format, Detail: doc.Detail{All: true}})
		cells := 0
		for line := range strings.SplitSeq(out, "\n") {
			if strings.ContainsFunc(line, plain.Unsafe) {
				t.Errorf("%s lets a control through: %q", format, line)
			}
			if format == Text && plain.Width(line) > screenWidth {
				t.Errorf("too wide: %s", line)
			}
			if format != Markdown {
				continue
			}
			bare := strings.NewReplacer(`\\`, "", `\|`, "", "\\`", "").Replace(line)
			if strings.ContainsAny(bare, "`<") || cells > 0 && line != "" && strings.Count(bare, "|") != cells {
				t.Errorf("markup in a name is live: %s", line)
			}
			cells = strings.Count(bare, "|")
		}
	}
}

func TestJSONKeepsNamesAndHasNoNull(t *testing.T) {
	bare := &analyze.Report{Subject: rendertest.Hostile, Phases: []*analyze.Report{{}}, Threads: []analyze.ThreadLedger{{}}}
	out := rendered(t, &analyze.Diff{Base: bare, New: bare, Phases: []*analyze.Diff{{Base: bare, New: bare}}}, Options{Format: JSON})
	var back analyze.Diff
	if err := json.Unmarshal([]byte(out), &back); err != nil || back.New.Subject != rendertest.Hostile || strings.Contains(out, "null") {
		t.Errorf("%v\n%s", err, out)
	}
	if bare.Ledger != nil || bare.Phases[0].Ledger != nil {
		t.Error("the argument was changed")
	}
}

func TestBenchstatReadsARepeatALine(t *testing.T) {
	reader := benchfmt.NewReader(strings.NewReader(rendered(t, repeated(), Options{Format: Benchstat})), "")
	got := map[string][]float64{}
	for reader.Scan() {
		result, ok := reader.Result().(*benchfmt.Result)
		if !ok {
			t.Fatal(reader.Result())
		}
		rate, _ := result.Value("B/s")
		got[result.GetConfig("side")] = append(got[result.GetConfig("side")], rate)
	}
	if !slices.Equal(got["base"], repeated().Base.Throughputs) || !slices.Equal(got["new"], repeated().New.Throughputs) {
		t.Errorf("read %v", got)
	}
}

func TestColourOnlyAddsStyles(t *testing.T) {
	coloured, bare := rendered(t, rendertest.Diff(), Options{Color: true}), rendered(t, rendertest.Diff(), Options{})
	stripped := coloured
	for _, code := range []string{"0", bold, faint, "33", "34", "35"} {
		stripped = strings.ReplaceAll(stripped, "\x1b["+code+"m", "")
	}
	if coloured == bare || stripped != bare {
		t.Errorf("got %q", coloured)
	}
}

func TestColourNeedsAWillingTerminal(t *testing.T) {
	terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	t.Setenv("TERM", "xterm")
	t.Setenv("NO_COLOR", "")
	if !WantsColor(terminal) || WantsColor(&strings.Builder{}) {
		t.Error("colour does not follow the terminal")
	}
	if t.Setenv("NO_COLOR", "1"); WantsColor(terminal) {
		t.Error("NO_COLOR is ignored")
	}
}

func TestLongCommandCanBePasted(t *testing.T) {
	path := "/sys/fs/cgroup/system.slice/database.service/io.max"
	commands := []string{"echo '259:0 rbps=max wbps=max' > " + path}
	got := sectionLines(doc.Section{Label: doc.Try, Items: commands, Commands: commands}, false)
	if want := []string{`Try     echo '259:0 rbps=max wbps=max' \`, "        > " + path}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestCutCellsKeepNoHalfFigure(t *testing.T) {
	if got := shortCell("idle.read 90%", 12); got != "idle.read …" {
		t.Errorf("got %q", got)
	}
}
