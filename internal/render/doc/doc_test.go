package doc

import (
	"slices"
	"testing"

	"lull/analyze"
	"lull/test/rendertest"
)

func TestCostsGetAReadableUnit(t *testing.T) {
	for _, test := range []struct {
		cost       float64
		unit, want string
	}{
		{3.49e-9, "bytes", "3.49 s/GB"}, {8e-11, "bytes", "80.0 ms/GB"}, {2.5e-6, "bytes", "2.50 s/MB"},
		{42e-6, "ops", "42.0 µs/op"}, {1234.4, "runs", "1,234 s/run"}, {0, "files", "0.000 s/file"},
	} {
		scale := CostScale(test.cost, test.unit)
		if got := scale.Format(test.cost) + " " + scale.Unit; got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
	if got := CostScale(1, "ops").Format(-1e-9); got != "0.00" {
		t.Errorf("a tiny gain is %q", got)
	}
}

func TestFoldKeepsTheLargestInOrder(t *testing.T) {
	self := func(weight float64) float64 { return weight }
	shown, folded := fold([]float64{0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.03, 0.01, 0.3}, Detail{}, self)
	if !slices.Equal(shown, []float64{0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3}) || len(folded) != 2 {
		t.Errorf("shown %v, folded %v", shown, folded)
	}
	if _, folded := fold([]float64{0.99, 0.01}, Detail{}, self); folded != nil {
		t.Error("a lone small row lost its name")
	}
}

func TestAGainIsNotCalledALoss(t *testing.T) {
	diff := rendertest.Diff()
	diff.ThroughputChange, diff.Causes[0].LostThroughput = 1, -400e6
	table := causeTable(diff, Detail{})
	if table.Columns[3].Heading != "won MB/s" || table.Rows[0].Cells[3] != "400" {
		t.Errorf("%v: %v", table.Columns, table.Rows[0])
	}
}

func TestManyChangesAreCutButNotTheRelevant(t *testing.T) {
	changes := make([]analyze.Change, 10)
	for i := range 6 {
		changes[i] = analyze.Change{Key: "nr_requests", Base: "64", Relevant: true}
	}
	items := Reasons(nil, nil, changes, Detail{})[0].Items
	if len(items) != 7 || items[5] != "nr_requests 64 -> (none)" || items[6] != "and 4 more (--all lists them)" {
		t.Errorf("got %q", items)
	}
	if items := Reasons(nil, nil, changes, Detail{All: true})[0].Items; len(items) != 10 {
		t.Errorf("--all gives %q", items)
	}
}
