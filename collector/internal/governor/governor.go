// Package governor holds the hooks to a budget, and makes up for what they then do not see.
//
// Below the budget the hooks stay attached. Above it they are attached for a window, and detached for a gap of random
// length. A window and its gap become one slice, in which what the hooks saw is scaled by counters that never stop.
// Each window's length, and its gap's, is chosen before it opens. What a window holds therefore has no say in its weight.
//
// The package does no I/O. Its instants count from the start of the run.
package governor

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"
)

// An Account is the CPU time that some hooks may still take.
type Account struct {
	// Share is the part of one CPU that it earns. Most is the most that it saves, though it may start with more.
	Share         float64
	Most, Balance time.Duration
}

// Settle ends a stretch of time. A debt is bounded too, so that one burst does not blind Lull for long.
func (a *Account) Settle(spent, length time.Duration) {
	a.Balance = max(-2*a.Most, min(a.Balance+scale(length, a.Share)-spent, max(a.Most, a.Balance)))
}

func scale(d time.Duration, by float64) time.Duration { return time.Duration(float64(d) * by) }

const (
	// These parts of the budget go to the windows, to finding wakers after them, and at most to timing requests. The rest is saved for stalls.
	forWindows, forWakers, forTiming = 0.35, 0.05, 0.35
	// Opening and closing windows takes the recorder at most forToll of the budget, on top of it. The rest of its work on a slice takes about as much again.
	forToll = 0.12
	// usualToll spaces the windows until a toll has been measured.
	usualToll = 4 * time.Millisecond
	// The workload loses about a third of that time, since attaching patches the kernel's text and interrupts every CPU.
	lostToToll = 1.0 / 3

	shortestWindow, shortestPeriod = 20 * time.Millisecond, 500 * time.Millisecond
	// The toll alone lengthens a period only so far, since a slice is held in memory until it ends.
	longestPeriod = 5 * time.Second
)

// A Governor plans the windows.
type Governor struct {
	Account
	// cost is the share of the busiest CPU that the hooks have lately taken while attached.
	cost float64
	// tolls are the latest, of which the least is taken since any may have been delayed.
	tolls []time.Duration
	// early holds when the latest windows were opened early.
	early []time.Duration
	// Random returns a number from 0 to 1.
	Random func() float64
}

// New returns a Governor for a share of the busiest CPU.
func New(budget float64) *Governor {
	most := scale(2*time.Second, budget)
	return &Governor{Account: Account{Share: budget, Most: most, Balance: most / 2}, Random: rand.Float64}
}

// Observe takes what the hooks cost in a stretch for which they were attached. fresh drops what earlier ones showed.
func (g *Governor) Observe(spent, length time.Duration, fresh bool) {
	cost := spent.Seconds() / max(length, time.Millisecond).Seconds()
	if fresh || g.cost == 0 {
		g.cost = cost
	}
	g.cost = (g.cost + cost) / 2
}

// PayToll takes the time that the recorder needed to close a window and open the next.
func (g *Governor) PayToll(took time.Duration) {
	const kept = 4
	g.tolls = append(g.tolls[max(0, len(g.tolls)-kept+1):], took)
	g.Settle(scale(g.toll(), lostToToll), 0)
}

func (g *Governor) toll() time.Duration {
	if len(g.tolls) == 0 {
		return 0
	}
	return slices.Min(g.tolls)
}

// A Plan is a window and the gap after it. Its zero value keeps the hooks attached.
type Plan struct {
	Window, Gap time.Duration
	// Tail is the CPU time that may go to finding who ends the waits that the window leaves open.
	Tail time.Duration
}

// AffordsStall reports whether a window may open early. That may run up half of the greatest debt, since windows begin only in debt.
func (g *Governor) AffordsStall() bool { return g.Balance > -g.Most }

// OpenEarly reports whether a change of pace may open a window now, and counts it if so. That is for rare ones. A stall is noticed
// late, so frequent ones would get too little of the time, whereas windows at random times give them their share.
func (g *Governor) OpenEarly(now time.Duration) bool {
	const most, within = 2, 10 * time.Second
	if !g.AffordsStall() || len(g.early) == most && now-g.early[0] < within {
		return false
	}
	g.early = append(g.early[max(0, len(g.early)-most+1):], now)
	return true
}

// AffordsAll reports whether the hooks may stay attached.
func (g *Governor) AffordsAll(windowed bool) bool {
	return g.Balance >= 0 && !windowed || g.cost <= (forWindows+forWakers)*g.Share && g.AffordsStall()
}

// Plan returns what should follow now. Slices should be about interval long or longer. windowed says that the last one had a window.
func (g *Governor) Plan(interval time.Duration, windowed bool) Plan {
	if g.AffordsAll(windowed) {
		return Plan{}
	}
	cost, lost := max(g.cost, g.Share), scale(g.toll(), lostToToll)
	period := max(shortestPeriod, interval, min(scale(cmp.Or(g.toll(), usualToll), 1/(forToll*g.Share)), longestPeriod), scale(scale(shortestWindow, cost)+lost, 1/(forWindows*g.Share)))
	window := scale(scale(period, forWindows*g.Share)-lost, 1/cost)
	debt := scale(max(0, -g.Balance), 1/g.Share)
	return Plan{Window: window, Gap: scale(period-window+debt/2, 0.5+g.Random()), Tail: scale(period, forWakers*g.Share)}
}

// CheckEvery is the time between two looks at the account while the hooks are attached, and between two polls of the threads in a gap.
func (g *Governor) CheckEvery() time.Duration {
	return min(max(scale(2*time.Millisecond, 1/g.Share), 50*time.Millisecond), time.Second)
}

// Lasts returns how long the hooks may stay attached before the account is looked at again: no longer than its balance pays for.
func (g *Governor) Lasts() time.Duration {
	if g.cost <= g.Share {
		return 2 * g.CheckEvery()
	}
	return min(2*g.CheckEvery(), max(shortestWindow, scale(g.Balance, 1/(g.cost-g.Share))))
}

// TimingOdds returns how many requests there should be for each that is timed, or 0 if the hooks for that cost too much.
// They run at every send and arrival of the machine, of which the busiest CPU has sendRate each in a second.
func (g *Governor) TimingOdds(sendRate float64) uint32 {
	const forEachSend, forEachTimed = 200 * time.Nanosecond, 1500 * time.Nanosecond
	left := forTiming*g.Share - sendRate*forEachSend.Seconds()
	if left < forTiming*g.Share/4 {
		return 0
	}
	return uint32(1 + sendRate*forEachTimed.Seconds()/left)
}
