package governor

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

const interval = 250 * time.Millisecond

// simulate follows a governor's plans for some time. cost is the share of a CPU that the hooks take at an instant.
// It returns the share that they took, and the share of the seen time for which busy was true.
func simulate(g *Governor, length time.Duration, cost func(time.Duration) float64, busy func(time.Duration) bool) (took, seen, seenBusy float64) {
	const step = time.Millisecond
	var plan Plan
	var now time.Duration
	for now < length {
		var spent time.Duration
		attached := plan.Window
		if attached == 0 {
			attached = g.CheckEvery()
		}
		for at := now; at < now+attached; at += step {
			spent, seen = spent+scale(step, cost(at)), seen+step.Seconds()
			if busy(at) {
				seenBusy += step.Seconds()
			}
		}
		g.Observe(spent, attached, plan.Window == 0)
		g.Settle(spent, attached+plan.Gap)
		took, now = took+spent.Seconds(), now+attached+plan.Gap
		plan = g.Plan(interval, plan.Window != 0)
	}
	return took / now.Seconds(), seen / now.Seconds(), seenBusy / seen
}

func seeded(budget float64) *Governor {
	g := New(budget)
	g.Random = rand.New(rand.NewPCG(1, 2)).Float64
	return g
}

func always(time.Duration) bool { return true }

func TestHooksKeepToTheBudget(t *testing.T) {
	for _, budget := range []float64{0.01, 0.03} {
		for _, cost := range []float64{0.05, 0.2, 0.6} {
			took, seen, _ := simulate(seeded(budget), 30*time.Minute, func(time.Duration) float64 { return cost }, always)
			if took > budget || took < budget/3 || seen >= 1 {
				t.Errorf("with a budget of %v, hooks that cost %v took %.4f, and saw %.2f of the time", budget, cost, took, seen)
			}
		}
	}
}

func TestCheapHooksStayAttached(t *testing.T) {
	if _, seen, _ := simulate(seeded(0.03), time.Minute, func(time.Duration) float64 { return 0.025 }, always); seen < 0.99 {
		t.Errorf("they saw %.2f of the time", seen)
	}
}

func TestHooksReturnAfterABurst(t *testing.T) {
	burst := func(at time.Duration) float64 {
		if at < 10*time.Second {
			return 0.5
		}
		return 0.001
	}
	if _, seen, _ := simulate(seeded(0.03), 100*time.Second, burst, always); seen < 0.8 || seen > 0.92 {
		t.Errorf("they saw %.2f of a run whose first tenth was a burst", seen)
	}
}

func TestAPeriodicWorkloadDoesNotFoolTheWindows(t *testing.T) {
	for _, period := range []time.Duration{100, 250, 500, 1000, 2000} {
		period *= time.Millisecond
		busy := func(at time.Duration) bool { return at%period < period*3/10 }
		_, _, share := simulate(seeded(0.03), 20*time.Minute, func(time.Duration) float64 { return 0.2 }, busy)
		if math.Abs(share-0.3) > 0.03 {
			t.Errorf("a phase that takes 30%% of every %v took %.0f%% of the windows", period, 100*share)
		}
	}
}

func TestOnlyRareStallsOpenWindows(t *testing.T) {
	for every, want := range map[time.Duration]int{500 * time.Millisecond: 12, 6 * time.Second: 10} {
		g, opened := seeded(0.03), 0
		for now := time.Duration(0); now < time.Minute; now += every {
			if g.OpenEarly(now) {
				opened++
			}
		}
		if opened != want {
			t.Errorf("a stall every %v opened %d windows in a minute", every, opened)
		}
	}
}

func TestTheAccountIsLookedAtBeforeItIsOverdrawn(t *testing.T) {
	for cost, want := range map[time.Duration]time.Duration{100 * time.Microsecond: 400 * ms, 11 * ms: 100 * ms, 90 * ms: shortestWindow} {
		g := seeded(0.01)
		if g.Observe(cost, 100*ms, false); (g.Lasts() - want).Abs() > ms {
			t.Errorf("a balance of %v lasts %v at a cost of %v in 100 ms, want %v", g.Balance, g.Lasts(), cost, want)
		}
	}
}
