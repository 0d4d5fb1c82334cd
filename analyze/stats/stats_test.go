package stats

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

func TestWelchInterval(t *testing.T) {
	// Each side has variance 1, so the error is sqrt(2/3) at 4 degrees of freedom, where t is 2.7764.
	got, ok := Difference([]float64{1, 2, 3}, []float64{11, 12, 13}, false)
	radius := 2.7764 * math.Sqrt(2.0/3)
	if !ok || math.Abs(got.Low-(10-radius)) > 1e-3 || math.Abs(got.High-(10+radius)) > 1e-3 {
		t.Errorf("got %v, %v; want 10 ± %v", got, ok, radius)
	}
}

func TestSequenceEndsWhereTheBayesFactorIsTwenty(t *testing.T) {
	values := []float64{3, 1, 4, 1, 5, 9, 2}
	got, _ := Difference(make([]float64, len(values)), values, true)
	for _, end := range []float64{got.Low, got.High} {
		var sum, squares float64
		for _, value := range values {
			sum += value - end
			squares += (value - end) * (value - end)
		}
		n := float64(len(values))
		total := n + priorPrecision
		factor := math.Sqrt(priorPrecision/total) * math.Pow(total*squares/(total*squares-sum*sum), n/2)
		if math.Abs(factor-1/risk) > 1e-6 {
			t.Errorf("the factor at %v is %v", end, factor)
		}
	}
}

func TestPairingCancelsSharedNoise(t *testing.T) {
	base := []float64{100, 300, 50, 700, 200}
	new := []float64{80, 240, 40, 560, 160, 999} // the last has no partner
	got, ok := Change(base, new, true)
	if !ok || math.Abs(got.Low+0.2) > 1e-9 || math.Abs(got.High+0.2) > 1e-9 {
		t.Errorf("paired: got %v, %v; want -0.2 exactly", got, ok)
	}
	if got, _ := Change(base, new, false); Judge(got, 0.05) != Unclear {
		t.Errorf("unpaired: got %v, want an interval around 0", got)
	}
}

func TestNoInterval(t *testing.T) {
	five := []float64{1, 2, 3, 4, 5}
	for name, c := range map[string]struct {
		base   []float64
		paired bool
	}{
		"nothing":    {nil, false},
		"one repeat": {five[:1], false},
		"four pairs": {five[:4], true},
		"zero":       {[]float64{1, 2, 0, 4, 5}, true},
		"negative":   {[]float64{1, -2}, false},
		"infinite":   {[]float64{1, math.Inf(1)}, false},
	} {
		if got, ok := Change(c.base, five, c.paired); ok {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestJudge(t *testing.T) {
	for interval, want := range map[Interval]Verdict{
		{-0.04, 0.04}: Same, {-0.04, -0.01}: Same, {0, 0}: Same,
		{-0.3, -0.01}: Slower, {0.01, 0.3}: Faster,
		{-0.06, 0.01}: Unclear, {-0.3, 0}: Unclear, {0, 0.3}: Unclear,
	} {
		if got := Judge(interval, 0.05); got != want {
			t.Errorf("%v: got %s, want %s", interval, got, want)
		}
	}
}

func TestScatter(t *testing.T) {
	if got := Scatter([]float64{90, 100, 110}); math.Abs(got-0.1) > 1e-12 {
		t.Errorf("got %v, want 0.1", got)
	}
}

func TestResultsAreFinite(t *testing.T) {
	odd := rapid.SampledFrom([]float64{0, 1, 1e-300, 1e300, math.MaxFloat64, math.Inf(1), math.NaN()})
	side := rapid.SliceOfN(rapid.OneOf(odd, rapid.Float64(), rapid.Float64Range(1, 2)), 0, 7)
	rapid.Check(t, func(t *rapid.T) {
		base, new, paired := side.Draw(t, "base"), side.Draw(t, "new"), rapid.Bool().Draw(t, "paired")
		change, _ := Change(base, new, paired)
		difference, _ := Difference(base, new, paired)
		for _, x := range []float64{change.Low, change.High, difference.Low, difference.High, Scatter(base)} {
			if !finite(x) {
				t.Fatalf("change %v, difference %v, scatter %v", change, difference, Scatter(base))
			}
		}
		if runs := RunsNeeded(base, new, paired, 1, 0.05); runs < MinRepeats || runs > MaxRuns {
			t.Fatalf("%d runs needed", runs)
		}
	})
}
