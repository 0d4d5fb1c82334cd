// Package stats decides whether two sets of runs differ. Its functions are
// pure, and no result is ever infinite or NaN.
//
// Paired runs were interleaved, the nth of one side with the nth of the other,
// and their number may have been chosen by looking at the results. Their
// intervals hold at every number of pairs at once. Unpaired runs are repeats
// whose number was fixed beforehand.
package stats

import (
	"math"

	moremath "github.com/aclements/go-moremath/stats"
)

// An Interval is a 95% confidence interval.
type Interval struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// A Verdict says what an Interval shows about a change in throughput.
type Verdict string

// The verdicts, spelled as in a diff's JSON.
const (
	Slower  Verdict = "slower"
	Faster  Verdict = "faster"
	Same    Verdict = "same"
	Unclear Verdict = "unclear"
)

// The fewest runs a side that give an interval.
const (
	MinPairs   = 5
	MinRepeats = 2
)

// MaxRuns is the most that RunsNeeded returns.
const MaxRuns = 100_000

// Change bounds new/base - 1, where each side is the geometric mean of its
// throughputs. It returns false if there are too few runs, or if a throughput
// is not a positive number. Runs without a partner are left out of paired sides.
func Change(base, new []float64, paired bool) (Interval, bool) {
	return ChangeAmong(base, new, paired, 1)
}

// ChangeAmong is Change for one of a family of comparisons, such as the phases
// of a run. Their intervals hold all at once, so more phases bring no more false alarms.
func ChangeAmong(base, new []float64, paired bool, family int) (Interval, bool) {
	ratio, ok := difference(logs(base), logs(new), paired, family)
	if !ok {
		return Interval{}, false
	}
	return relative(ratio), true
}

// Difference bounds the mean of new less the mean of base. It returns false if
// there are too few runs, or if a value is not finite.
func Difference(base, new []float64, paired bool) (Interval, bool) {
	return difference(base, new, paired, 1)
}

func difference(base, new []float64, paired bool, family int) (Interval, bool) {
	e, ok := estimateFrom(base, new, paired, family)
	if !ok || e.baseRuns < fewestRuns(paired) {
		return Interval{}, false
	}
	interval := e.interval()
	if !finite(interval.Low) || !finite(interval.High) {
		return Interval{}, false
	}
	return interval, true
}

// Judge reads an interval from Change. It is Same if it lies wholly within the
// margin, and otherwise Slower or Faster if it lies wholly on one side of 0.
func Judge(change Interval, margin float64) Verdict {
	switch {
	case change.Low >= -margin && change.High <= margin:
		return Same
	case change.High < 0:
		return Slower
	case change.Low > 0:
		return Faster
	}
	return Unclear
}

// RunsNeeded estimates how many runs a side, in all, would give a verdict other
// than Unclear if the change and the scatter stayed as they are. With too few
// runs to show any scatter, it is the fewest that give an interval.
func RunsNeeded(base, new []float64, paired bool, family int, margin float64) int {
	runs := fewestRuns(paired)
	e, ok := estimateFrom(logs(base), logs(new), paired, family)
	if !ok {
		return runs
	}
	if Judge(relative(e.interval()), margin) == Unclear {
		runs = max(runs, min(e.baseRuns, e.newRuns)+1)
	}
	// Steps of 2% are finer than the estimate deserves.
	for ; runs < MaxRuns; runs += 1 + runs/50 {
		e.baseRuns, e.newRuns = runs, runs
		if Judge(relative(e.interval()), margin) != Unclear {
			return runs
		}
	}
	return MaxRuns
}

// Scatter returns the coefficient of variation: the sample standard deviation
// over the size of the mean. It is 0 where that is undefined.
func Scatter(values []float64) float64 {
	if len(values) < 2 {
		return 0
	}
	scatter := moremath.StdDev(values) / math.Abs(moremath.Mean(values))
	if !finite(scatter) {
		return 0
	}
	return scatter
}

func fewestRuns(paired bool) int {
	if paired {
		return MinPairs
	}
	return MinRepeats
}

func logs(values []float64) []float64 {
	out := make([]float64, len(values))
	for i, value := range values {
		out[i] = math.Log(value)
	}
	return out
}

// relative turns an interval of log ratios into one of changes.
func relative(logRatio Interval) Interval {
	const largest = 100 // far beyond any real ratio, and far from overflow
	return Interval{math.Expm1(min(logRatio.Low, largest)), math.Expm1(min(logRatio.High, largest))}
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
