// Package detect tells when a target is held back, from its own recent past. It is pure.
//
// For a target with requests, the figures of its steps only say when to ask the analysis, whose verdict decides.
package detect

import (
	"cmp"
	"slices"
	"time"

	"lull/analyze"
	"lull/internal/daemon/api"
)

const (
	// The baseline is the latest baselineSpan of working time, none of it older than baselineAge.
	baselineSpan = time.Minute
	baselineAge  = 10 * time.Minute
	goodSpan     = 30 * time.Second
	// An episode ends once nothing has been held back for calmHolds times Hold, or after longestEpisode.
	calmHolds      = 6
	longestEpisode = time.Hour
	// At least heldShare of the loss must be time in which the target had work.
	heldShare = 0.5
	// A byte must also take a thread slowerThread times as long.
	slowerThread = 1.15
	// A slow sample holds some of the onset if it has this share of the loss yet to make.
	onsetShare = 0.1
	// leastRequestRate is MinRate for requests and for declared work.
	leastRequestRate = 1
	// While an episode is open, its verdict is renewed after rejudgeHolds times Hold.
	rejudgeHolds = 3
)

// Rules say what counts as an incident.
type Rules struct {
	// Drop is the share of its baseline that throughput, or the speed of a request, must lose, and Hold for how long.
	Drop float64
	Hold time.Duration
	// MinRate is the least throughput in bytes that counts as working.
	MinRate float64
	// Wary is for a program that nobody said was a steady service. It may turn from
	// reading to computing, and the more its throughput swings, the further that must fall.
	Wary bool
}

// A Span is a stretch of time.
type Span struct{ From, To time.Time }

// An Episode is a slowdown that has lasted.
type Episode struct {
	Began     time.Time
	Good, Bad Span
	// Baseline is the usual step, and Latest the one that made the episode last.
	Baseline, Latest Sample
}

// A Detector follows one target. Its zero value needs only Rules and Compare.
type Detector struct {
	Rules Rules
	// Compare returns the verdict of analyze.Compare on two windows of the target, or "" if there is none.
	// It is called at most once in each Hold. Through an episode, good stays the same.
	Compare func(good, bad Span) string
	// healthy holds the working samples that were not held back, and slow those that have been since.
	healthy, slow []Sample
	latest        Sample
	// While an episode is open: when it began, when it last held the target back, and since when all is well.
	began, lastHeld, wellSince time.Time
	// verdict is the latest on the open episode, and judged its time.
	verdict string
	judged  time.Time
}

// Observe takes the next sample. It returns an episode that begins, or the outcome of one that ends.
func (d *Detector) Observe(s Sample) (opened *Episode, outcome string) {
	if s.Unit != d.latest.Unit || s.Finished {
		// A baseline in one measure says nothing of another, nor does one process's of the others that share its name.
		wasOpen := !d.began.IsZero()
		if *d = (Detector{Rules: d.Rules, Compare: d.Compare, latest: s}); wasOpen && s.Finished {
			return nil, api.Idle
		} else if wasOpen {
			return nil, api.Interrupted
		}
	}
	d.latest = s
	if !d.began.IsZero() {
		return nil, d.follow(s)
	}
	d.healthy = slices.DeleteFunc(d.healthy, func(old Sample) bool { return s.To.Sub(old.To) > baselineAge })
	base, drop := d.baseline()
	if drop == 0 || !heldBack(base, s, drop) && !d.waitsLonger(s) {
		// A dip that passed is part of how the target behaves.
		d.learn(append(d.slow, s))
		d.slow = nil
		return nil, ""
	}
	if d.slow = append(d.slow, s); !d.lasts(d.slow) {
		return nil, ""
	}
	// A fall that has only just deepened gets one more step, since this one may hold some of the time before.
	bad := d.afterOnset(base)
	if len(bad) == 0 && length(d.slow) < 2*d.Rules.Hold {
		return nil, ""
	} else if len(bad) == 0 {
		bad = d.slow[len(d.slow)-1:]
	}
	slow := d.slow
	opened, d.slow = &Episode{Began: slow[0].From, Good: d.good(base), Bad: Span{bad[0].From, s.To}, Baseline: base, Latest: s}, nil
	if s.Requests.Counted {
		if d.verdict, d.judged = d.Compare(opened.Good, opened.Bad), s.To; d.verdict != analyze.Slower {
			d.learn(slow)
			return nil, ""
		}
	}
	d.began, d.lastHeld, d.wellSince = opened.Began, s.To, s.To
	return opened, ""
}

// waitsLonger reports whether any figure of a sample's requests is beyond the upper quartile of the healthy ones, as by a Drop in speed.
func (d *Detector) waitsLonger(s Sample) bool {
	rose := func(figure func(Requests) float64) bool {
		usual := slices.SortedFunc(slices.Values(d.healthy), func(a, b Sample) int { return cmp.Compare(figure(a.Requests), figure(b.Requests)) })
		// With few samples, the highest may be the one in which the target started.
		return (1-d.Rules.Drop)*figure(s.Requests) > figure(usual[(len(usual)-1)*3/4].Requests)
	}
	return rose(func(r Requests) float64 { return r.Mean }) || rose(func(r Requests) float64 { return r.Tail }) ||
		rose(func(r Requests) float64 { return r.Unanswered })
}

// afterOnset returns the slow samples that are as far down as the latest, but for the first of them, in which the fall may have come.
func (d *Detector) afterOnset(base Sample) []Sample {
	floor := d.latest.Rate + onsetShare*(base.Rate-d.latest.Rate)
	if d.latest.Rate >= (1-d.Rules.Drop)*base.Rate {
		return d.slow[1:] // it is the latency that grew
	}
	first := len(d.slow) - 1
	for first > 0 && d.slow[first-1].Rate <= floor {
		first--
	}
	return d.slow[first+1:]
}

func (d *Detector) working(s Sample) bool {
	if s.Unit != "" {
		return s.Rate >= leastRequestRate
	}
	return s.Rate >= d.Rules.MinRate
}

func (d *Detector) learn(samples []Sample) {
	for _, s := range samples {
		if d.working(s) {
			d.healthy = append(d.healthy, s)
		}
	}
	for len(d.healthy) > 2 && length(d.healthy[1:]) >= max(baselineSpan, d.Rules.Hold) {
		d.healthy = d.healthy[1:]
	}
}

// lasts allows for steps that are a little short.
func (d *Detector) lasts(samples []Sample) bool {
	return len(samples) >= 2 && length(samples) >= d.Rules.Hold*9/10
}

func length(samples []Sample) (total time.Duration) {
	for _, s := range samples {
		total += s.To.Sub(s.From)
	}
	return total
}

// baseline is the sample at the lower quartile, so that a target whose throughput
// swings has a low one. drop is the share of it that must be lost; 0 if there is no baseline yet.
func (d *Detector) baseline() (base Sample, drop float64) {
	if !d.lasts(d.healthy) {
		return Sample{}, 0
	}
	byRate := slices.SortedFunc(slices.Values(d.healthy), func(a, b Sample) int { return cmp.Compare(a.Rate, b.Rate) })
	// With few samples, the lowest may be the one in which the target started.
	base, kept := byRate[max(len(byRate)/4, min(len(byRate)-2, 1))], 1-d.Rules.Drop
	if d.Rules.Wary {
		kept *= base.Rate / byRate[len(byRate)*3/4].Rate
	}
	return base, 1 - kept
}

func heldBack(base, now Sample, drop float64) bool {
	if now.Rate >= (1-drop)*base.Rate {
		return false
	}
	held := now.Held()
	if held < heldShare*(1-now.Rate/base.Rate) {
		return false // whatever the baseline's was
	}
	// The growth in held time for a byte, over the growth in all time for a byte.
	share := (held*base.Rate - base.Held()*now.Rate) / (base.Rate - now.Rate)
	// With fewer clients, fewer threads work. The ledger stays full, but a byte takes a thread no longer.
	fewerWorkers := now.Engaged >= held/2 && now.Engaged*base.Rate < slowerThread*base.Engaged*now.Rate
	return share >= heldShare && !fewerWorkers
}

// good returns the latest unbroken stretch at the baseline or near it, without the last healthy sample.
func (d *Detector) good(base Sample) Span {
	var span Span
	for _, s := range slices.Backward(d.healthy[:len(d.healthy)-1]) {
		fast := s.Rate >= (1-d.Rules.Drop/2)*base.Rate && !d.waitsLonger(s)
		switch {
		case span.To.IsZero() && fast:
			span = Span{s.From, s.To}
		case span.To.IsZero():
		case fast && span.From.Sub(s.To) < s.To.Sub(s.From)/2 && span.To.Sub(span.From) < goodSpan:
			span.From = s.From
		default:
			return span
		}
	}
	if span.To.IsZero() {
		return Span{base.From, base.To}
	}
	return span
}

// follow ends an open episode on laxer terms than began it, so that one that wavers stays one.
func (d *Detector) follow(s Sample) (outcome string) {
	base, _ := d.baseline()
	hold := max(d.Rules.Hold, 2*s.To.Sub(s.From)) * 9 / 10
	held, well := heldBack(base, s, d.Rules.Drop/2), s.Rate >= (1-d.Rules.Drop/2)*base.Rate
	if s.Requests.Counted {
		if held = held || d.waitsLonger(s); held && s.To.Sub(d.judged) >= rejudgeHolds*hold {
			d.verdict, d.judged = d.Compare(d.good(base), Span{s.To.Add(-hold), s.To}), s.To
		}
		// The rate is the clients' doing, so a server is well with fewer of them too.
		held = held && d.verdict != analyze.Same && d.verdict != analyze.Faster
		well = !held && d.working(s)
	}
	if held {
		d.lastHeld = s.To
	}
	if !well {
		d.wellSince = s.To
	}
	switch {
	case s.To.Sub(d.wellSince) >= hold:
		outcome = api.Recovered
	case s.To.Sub(d.lastHeld) >= calmHolds*hold:
		outcome, d.healthy = api.Idle, nil
	case s.To.Sub(d.began) >= longestEpisode:
		outcome, d.healthy = api.Lasting, nil
	default:
		return ""
	}
	d.began = time.Time{}
	return outcome
}

// State returns one of the states of an [api.Target], and the baseline, which is empty until there is one.
func (d *Detector) State() (state string, baseline Sample) {
	base, drop := d.baseline()
	switch {
	case !d.began.IsZero():
		state = api.Degraded
	case len(d.slow) > 0:
		state = api.Slow
	case !d.working(d.latest):
		state = api.Idle
	case drop == 0:
		state = api.Learning
	default:
		state = api.Watching
	}
	return state, base
}
