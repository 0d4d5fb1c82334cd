package html

import (
	"bytes"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"lull/analyze"
	"lull/recording"
	"lull/test/rendertest"
)

func TestALongRunWithAGapKeepsItsSums(t *testing.T) {
	rec := rendertest.Recording("dd", rendertest.Stretch{Slices: 2000, Waiting: 0.1}, rendertest.Stretch{Slices: 3000, Waiting: 0.8})
	rec.Runs[0].Slices = slices.Delete(rec.Runs[0].Slices, 1000, 2000)
	p, err := explain(rec, analyze.Options{Timeline: true})
	if err != nil {
		t.Fatal(err)
	}
	line := p.Data.Timelines[0]
	work, waited := float64(line.Measures[0].sum()), float64(line.Roots[0].sum())
	if len(line.Wall) > maxPoints+2 || math.Abs(waited-250) > 0.1 || !near(work/1e9, 150) {
		t.Errorf("%d points hold %v s of %s and %v work", len(line.Wall), waited, line.Roots[0].Name, work)
	}
	if gap := slices.Index(line.Edges, 100); gap < 0 || line.Edges[gap+1] != 200 || line.Wall[gap] != 0 {
		t.Error("the gap is not left empty")
	}
}

func TestMachinePanelsShowRates(t *testing.T) {
	run := rendertest.Recording("dd", rendertest.Stretch{Slices: 2, Waiting: 0.2}, rendertest.Stretch{Slices: 2, Waiting: 0.8}).Runs[0]
	got := map[string][]figure{}
	// The first point starts inside a slice, and the second spans both stretches.
	for _, p := range machinePanels(run, []float64{0.05, 0.1, 0.3}) {
		for _, l := range p.Lines {
			got[p.Title+": "+l.Name] = l.Values
		}
	}
	for name, want := range map[string][]figure{
		"CPU idle, with iowait: CPU 0": {0.2, 0.5}, "CPU idle, with iowait: CPU 1": {1, 1}, "CPU system: CPU 0": {0.8, 0.5},
		"Interrupts: LOC": {500, 500}, "Disk busy: nvme0n1": {0.2, 0.5}, "Disk requests in flight: nvme0n1": {0.2, 0.5},
	} {
		if !slices.EqualFunc(got[name], want, func(a, b figure) bool { return math.Abs(float64(a-b)) < 1e-6 }) {
			t.Errorf("%s: got %v, want %v", name, got[name], want)
		}
	}
}

func TestQuietInterruptSourcesAreSummed(t *testing.T) {
	var lines []line
	for i := range 7 {
		lines = append(lines, line{fmt.Sprint(i), []figure{figure(i)}})
	}
	if got := fmt.Sprint(busiest(lines)); got != "[{6 [6]} {5 [5]} {4 [4]} {3 [3]} {others [3]}]" {
		t.Error(got)
	}
}

func TestTenSecondsFitInAMegabyte(t *testing.T) {
	// 5,000 distinct stacks is every sample of a busy thread at the default rate.
	rec := rendertest.Recording("dd", rendertest.Stretch{Slices: 100, Waiting: 0.1, Functions: 50})
	for _, next := range []*recording.Recording{nil, rec} {
		var out bytes.Buffer
		if err := Write(&out, rec, next, Options{}); err != nil {
			t.Fatal(err)
		}
		if out.Len() > 1e6 {
			t.Errorf("the page has %d bytes", out.Len())
		}
		wantParts(t, out.String(), `"main.step0_250"`, `"nvme0q1"`)
	}
}

// The counters are read a little before a run and after it, and in ticks of 10 ms, so a short slice may hold more than its length.
func TestNoShareOfARealRunPassesTheWhole(t *testing.T) {
	paths, _ := filepath.Glob("../../../test/replay/testdata/format1/*.lull")
	checked := 0
	for _, path := range paths {
		rec, err := recording.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		p, err := explain(rec, analyze.Options{Timeline: true})
		if err != nil {
			t.Fatal(err)
		}
		for _, timeline := range p.Data.Timelines {
			for i, wall := range timeline.Wall {
				var sum figure
				for _, root := range timeline.Roots {
					sum += root.Values[i]
				}
				if !timeline.OfRequests && math.Abs(float64(sum-wall)) > 0.001*float64(wall) {
					t.Errorf("%s: the roots of a point of %v s sum to %v s", filepath.Base(path), wall, sum)
				}
			}
			for _, chart := range timeline.Panels {
				for _, l := range chart.Lines {
					if checked++; chart.Kind == "share" && slices.Max(l.Values) > 1.001 {
						t.Errorf("%s: %s of %s reaches %.2f", filepath.Base(path), chart.Title, l.Name, slices.Max(l.Values))
					}
				}
			}
		}
	}
	if checked == 0 {
		t.Error("no timeline was checked")
	}
}
