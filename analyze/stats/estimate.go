package stats

import (
	"math"

	moremath "github.com/aclements/go-moremath/stats"
)

// risk is the chance that an interval, or any of a family, misses the truth.
const risk = 0.05

// priorPrecision tunes the confidence sequence, which is valid for any value.
// This one makes it tightest between 10 and 30 pairs, and finite from 4.
const priorPrecision = 0.5

// An estimate is a difference of means, with what its interval depends on.
type estimate struct {
	paired            bool
	mean, alpha       float64
	baseRuns, newRuns int
	// Unpaired sides have a variance each; pairs have that of their differences.
	baseVariance, newVariance, pairVariance float64
}

// estimateFrom needs two runs a side, all finite. A family shares the risk equally.
func estimateFrom(base, new []float64, paired bool, family int) (estimate, bool) {
	fewer := min(len(base), len(new))
	if fewer < 2 {
		return estimate{}, false
	}
	e := estimate{paired: paired, alpha: risk / float64(max(family, 1)), baseRuns: len(base), newRuns: len(new)}
	if paired {
		differences := make([]float64, fewer)
		for i := range differences {
			differences[i] = new[i] - base[i]
		}
		e.baseRuns, e.newRuns = fewer, fewer
		e.mean, e.pairVariance = moremath.Mean(differences), moremath.Variance(differences)
	} else {
		e.mean = moremath.Mean(new) - moremath.Mean(base)
		e.baseVariance, e.newVariance = moremath.Variance(base), moremath.Variance(new)
	}
	return e, finite(e.mean) && finite(e.baseVariance+e.newVariance+e.pairVariance)
}

// interval is infinite if there are too few pairs.
func (e estimate) interval() Interval {
	radius := e.welchRadius
	if e.paired {
		radius = e.sequenceRadius
	}
	r := radius()
	return Interval{e.mean - r, e.mean + r}
}

// sequenceRadius inverts the one-sample t test's Bayes factor under a normal
// prior on the effect size. With no effect that factor is a martingale whatever
// the variance, so by Ville's inequality it ever passes 1/alpha with a chance
// of alpha at most.
func (e estimate) sequenceRadius() float64 {
	n := float64(e.baseRuns)
	total := n + priorPrecision
	root := math.Pow(e.alpha*e.alpha*priorPrecision/total, 1/n)
	room := root*total - priorPrecision
	if room <= 0 {
		return math.Inf(1)
	}
	return math.Sqrt(e.pairVariance * (n - 1) / n * total * (1 - root) / room)
}

// welchRadius does not assume that the two sides scatter alike.
func (e estimate) welchRadius() float64 {
	baseRuns, newRuns := float64(e.baseRuns), float64(e.newRuns)
	variance := e.baseVariance/baseRuns + e.newVariance/newRuns
	if variance == 0 {
		return 0
	}
	share := e.baseVariance / baseRuns / variance
	freedom := 1 / (share*share/(baseRuns-1) + (1-share)*(1-share)/(newRuns-1))
	return moremath.InvCDF(moremath.TDist{V: freedom})(1-e.alpha/2) * math.Sqrt(variance)
}

// PartMargin returns the half width of a 95% interval for the sum of parts, given independent batches and
// the part of each. Empty batches do not count. One batch alone shows no scatter, so all of it is in doubt.
func PartMargin(parts, batches []float32) float64 {
	var part, whole, count, squares float64
	for i, batch := range batches {
		if batch > 0 {
			part, whole, count = part+float64(parts[i]), whole+float64(batch), count+1
		}
	}
	if count < 2 {
		return whole
	}
	for i, batch := range batches {
		squares += math.Pow(float64(parts[i])-float64(batch)*part/whole, 2)
	}
	return min(whole, criticalT[min(int(count), len(criticalT))-1]*math.Sqrt(squares*count/(count-1)))
}

// criticalT has Student's t at 97.5%, by degrees of freedom.
var criticalT = [...]float64{0, 12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36}
