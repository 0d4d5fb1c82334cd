package stats

import (
	"math"
	"math/rand/v2"
	"testing"
)

const trials = 1000

// scales run from far inside the margin to runs that differ twentyfold.
var scales = []float64{0.001, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 3}

// A noise gives the logarithm of the factor on the nth run of a trial, at a scale of about 1.
type noise func(r *rand.Rand, n int) float64

func normal(r *rand.Rand, _ int) float64 { return r.NormFloat64() }

// noises makes a fresh set, since some keep state through a trial.
func noises() map[string]noise {
	var walk float64
	return map[string]noise{
		"normal":      normal,
		"heavy tails": func(r *rand.Rand, _ int) float64 { return max(-50, min(50, r.NormFloat64()/r.NormFloat64())) },
		"skewed":      func(r *rand.Rand, _ int) float64 { return -r.ExpFloat64() },
		"two modes":   func(r *rand.Rand, _ int) float64 { return float64(r.IntN(2))*2 + r.NormFloat64()/100 },
		"drift":       func(r *rand.Rand, n int) float64 { return -float64(n)/2 + r.NormFloat64()/4 },
		"second wins": func(r *rand.Rand, n int) float64 { return float64(n%2) + r.NormFloat64()/10 },
		"random walk": func(r *rand.Rand, n int) float64 {
			if n == 0 {
				walk = 0
			}
			walk += r.NormFloat64()
			return walk
		},
	}
}

// race adds pairs in alternating order, and looks after each.
func race(r *rand.Rand, jitter noise, scale, change, margin float64, limit int) (verdict Verdict, base, new []float64) {
	for pair := range limit {
		first, second := math.Exp(scale*jitter(r, 2*pair)), math.Exp(scale*jitter(r, 2*pair+1))
		if pair%2 == 1 {
			first, second = second, first
		}
		base, new = append(base, first), append(new, second*(1+change))
		if interval, ok := Change(base, new, true); ok && Judge(interval, margin) != Unclear {
			return Judge(interval, margin), base, new
		}
	}
	return Unclear, base, new
}

func rates(jitter noise, scale, change, margin float64, limit int) map[Verdict]float64 {
	r := rand.New(rand.NewPCG(1, 2))
	shares := map[Verdict]float64{}
	for range trials {
		verdict, _, _ := race(r, jitter, scale, change, margin, limit)
		shares[verdict] += 1.0 / trials
	}
	return shares
}

func TestFalseAlarmsStayUnderFivePercent(t *testing.T) {
	for name, jitter := range noises() {
		for _, scale := range scales {
			got := rates(jitter, scale, 0, 0.05, 30)
			if alarms := got[Slower] + got[Faster]; alarms > 0.05 {
				t.Errorf("%s at %v: %.1f%% false alarms", name, scale, 100*alarms)
			}
		}
	}
}

func TestFalseAlarmsDoNotGrowWithTheLimit(t *testing.T) {
	// With no margin, no trial ends early as Same.
	got := rates(normal, 0.1, 0, 0, 200)
	t.Log(got)
	if alarms := got[Slower] + got[Faster]; alarms > 0.05 {
		t.Errorf("%.1f%% false alarms", 100*alarms)
	}
}

func TestFalseAlarmsDoNotGrowWithThePhases(t *testing.T) {
	const phases, repeats = 16, 5
	r := rand.New(rand.NewPCG(7, 8))
	var alarms float64
	for range trials {
		for range phases {
			var base, new []float64
			for range repeats {
				base, new = append(base, math.Exp(r.NormFloat64()/5)), append(new, math.Exp(r.NormFloat64()/5))
			}
			if got, _ := ChangeAmong(base, new, false, phases); got.Low > 0 || got.High < 0 {
				alarms++
				break
			}
		}
	}
	if alarms/trials > 0.05 {
		t.Errorf("%v false alarms in %d", alarms, trials)
	}
}

func TestPlantedChangesAreFound(t *testing.T) {
	// 15% slower can mean that much less throughput, or that much more time.
	for change, want := range map[float64]Verdict{-0.15: Slower, 1/1.15 - 1: Slower, 0.15: Faster} {
		if got := rates(normal, 0.05, change, 0.05, 30); got[want] < 0.9 {
			t.Errorf("a change of %.3f: %v", change, got)
		}
	}
	if got := rates(normal, 0.02, 0, 0.05, 30); got[Same] < 0.9 {
		t.Errorf("no change: %v", got)
	}
}

func TestNoiseHidesASlowdownOnlyAsUnclear(t *testing.T) {
	for name, jitter := range noises() {
		for _, scale := range scales {
			if got := rates(jitter, scale, -0.15, 0.05, 30); got[Same]+got[Faster] > 0.05 {
				t.Errorf("%s at %v: %v", name, scale, got)
			}
		}
	}
}

func TestRunsNeededWouldTell(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	var unclear, settled int
	for range 200 {
		verdict, base, new := race(r, normal, 0.4, -0.15, 0.05, 30)
		if verdict != Unclear {
			continue
		}
		unclear++
		needed := RunsNeeded(base, new, true, 1, 0.05)
		if needed <= 30 {
			t.Fatalf("30 pairs were unclear, yet %d are said to be enough", needed)
		}
		if verdict, _, _ := race(r, normal, 0.4, -0.15, 0.05, needed); verdict == Slower {
			settled++
		}
	}
	if unclear < 100 || settled < unclear/2 {
		t.Errorf("%d trials were unclear, and the estimate settled %d", unclear, settled)
	}
}

func TestWelchCoversTheTruth(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for _, runs := range []int{2, 3, 10} {
		var misses float64
		for range trials {
			var base, new []float64
			for range runs {
				base, new = append(base, math.Exp(r.NormFloat64()/20)), append(new, 0.8*math.Exp(r.NormFloat64()/10))
			}
			if got, _ := Change(base, new, false); got.Low > -0.2 || got.High < -0.2 {
				misses++
			}
		}
		// 5%, and three standard errors of the simulation.
		if misses/trials > 0.07 {
			t.Errorf("%d runs: %v misses in %d", runs, misses, trials)
		}
	}
}
