package importer_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/internal/importer/importertest"
	"lull/recording"
)

// These are the cases of docs/history.md.

func historical(t *testing.T, name string) *recording.Recording {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", "history", name+".txt"))
	if err != nil {
		t.Fatal(err)
	}
	return importertest.MustRead(t, string(text)).Recording()
}

type outcome struct {
	*testing.T
	*analyze.Diff
}

// compared leaves the choice of sides to Lull, unless it is given two labels.
func compared(t *testing.T, name string, labels ...string) outcome {
	t.Helper()
	rec := historical(t, name)
	diff := analyze.CompareWithin(rec, analyze.Options{})
	if labels != nil {
		diff, _ = analyze.Compare(rec, rec, analyze.Options{Base: analyze.Selection{Label: labels[0]}, New: analyze.Selection{Label: labels[1]}})
	}
	if diff == nil {
		t.Fatal("nothing is compared")
	}
	return outcome{t, diff}
}

func (o outcome) phase(name, verdict string, change float64) outcome {
	o.Helper()
	at := slices.IndexFunc(o.Phases, func(d *analyze.Diff) bool { return d.Name == name })
	if at < 0 {
		o.Fatalf("no phase %q", name)
	}
	o.Diff = o.Phases[at]
	importertest.Equal(o.T, verdict, o.Verdict)
	o.about(name, change, o.ThroughputChange)
	return o
}

// about compares at two decimals.
func (o outcome) about(what string, want, got float64) {
	o.Helper()
	if !(math.Abs(got-want) <= 0.005) {
		o.Errorf("%s is %.4f, want %.2f", what, got, want)
	}
}

// sum adds up the causes whose names begin alike.
func (o outcome) sum(prefix cause.Cause) (total analyze.CauseDiff) {
	for _, row := range o.Causes {
		if strings.HasPrefix(string(row.Cause), string(prefix)) {
			total.BaseCost, total.NewCost, total.Share = total.BaseCost+row.BaseCost, total.NewCost+row.NewCost, total.Share+row.Share
			total.UpperBound = total.UpperBound || row.UpperBound
		}
	}
	return total
}

func (o outcome) growth(prefix cause.Cause) float64 {
	return o.sum(prefix).NewCost - o.sum(prefix).BaseCost
}

func (o outcome) says(parts ...string) {
	o.Helper()
	said := slices.Clone(o.Summary)
	for _, finding := range o.Findings {
		said = append(said, finding.ID+": "+finding.Text)
	}
	for _, part := range parts {
		if !importertest.Mentions(said, part) {
			o.Errorf("no %q in %q", part, said)
		}
	}
}

func TestPmaxProfiles(t *testing.T) {
	o := compared(t, "pmax-mail").phase("profile", analyze.Slower, -0.26)
	o.about("the growth in all", 18.73, o.growth(""))
	importertest.Equal(t, cause.Unknown, o.Causes[0].Cause)
	o.about("idle's growth", 16.46, o.growth(cause.Unknown))
	o.about("idle's share", 0.88, o.Causes[0].Share)
	o.about("copying's growth", -6.30, o.growth(cause.Copy))
	o.about("getpages' growth", 1.09, o.growth(cause.GetPages))
	o.about("the base's cut rows", 7.35, o.sum(cause.Unlisted).BaseCost)
	o.about("the new cut rows", 13.65, o.sum(cause.Unlisted).NewCost)
	for _, row := range o.Causes {
		importertest.Equal(t, row.Cause == cause.GetPages, row.UpperBound)
	}
	o.says("18.73 s more", "copying data fell by 6.30 s", "profiler-overhead: ", "16% of the new profile",
		"wait-length: There are about as many waits", "(1,959 and 2,010), each 3.0 times as long")
}

func TestPmaxBenchmarks(t *testing.T) {
	o := compared(t, "pmax-mail")
	o.phase("raw read 32 KiB", analyze.Same, -0.02)
	o.phase("raw write 32 KiB", analyze.Slower, -0.29)
	read := o.phase("pt -r -c 30720 -s 4096 /mnt/file", analyze.Slower, -0.20)
	read.about("idle's share", 1.32, read.sum("idle").Share)
	read.about("the CPU's share", -0.32, read.sum("cpu").Share)
	read.says("100% of the loss is idle time", "-32% of the change")
	o.says("/mnt/file: Throughput fell 20%, all of it idle time", "raw reads are unchanged")
}

func TestSoftUpdates(t *testing.T) {
	o := compared(t, "softdep-mail")
	importertest.Equal(t, "per-char write", o.Name)
	o.about("idle's share", 0.90, o.phase("per-char write", analyze.Slower, -0.75).sum("idle").Share)
	o.phase("block write", analyze.Same, -0.01)
	if slices.ContainsFunc(o.Phases, func(d *analyze.Diff) bool { return d.Name == "block read" }) {
		t.Error("a phase that was too fast to measure is compared")
	}
}

func TestPARISC(t *testing.T) {
	o := compared(t, "parisc-bonnie")
	importertest.Equal(t, []any{"block write", 3, 3}, []any{o.Name, o.Base.Runs, o.New.Runs})
	o.about("idle's share", 1.04, o.phase("block write", analyze.Slower, -0.22).sum("idle").Share)
	o.says("The repeats do not overlap", "CPU time for the same work is about the same")

	o = compared(t, "parisc-bonnie", "pa61", "pa61ul")
	o.about("the CPU's share", 1.01, o.phase("per-char write", analyze.Faster, 3.38).sum("cpu").Share)
	o.says("per-char write: Throughput rose 338%")
}
