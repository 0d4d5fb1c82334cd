package measure

import (
	"slices"

	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
)

const (
	// mostCarried is how many times a layer's bytes one device beneath it may move before the rest is taken
	// to be others'. Parity reads and writes each block that it changes.
	mostCarried = 2.5
	// mostOfStack is the share from which one layer is named for a stack.
	mostOfStack = 0.6
	// clearlyOwn is the share of a request's time from which a layer cannot be said to add little.
	clearlyOwn = 0.8
	// deepestStack bounds the walk, since a damaged recording can make a stack circular or very bushy.
	deepestStack = 8
)

// splitStack sets Adds for a disk and those beneath it.
//
// A layer adds the time in which it has work in flight and nothing beneath it has. The rest goes to
// the devices beneath, by how busy each was. Busy time is used, and not latency, because a layer
// splits, merges and copies what it passes down, so its requests are not those of the next.
func splitStack(s *Side, top *Disk) {
	if len(top.Beneath) == 0 || top.Busy == 0 {
		return
	}
	level := map[*Disk]float64{top: 1}
	for depth := 0; depth < deepestStack && len(level) > 0; depth++ {
		next := map[*Disk]float64{}
		for _, d := range s.Disks {
			if share, in := level[d]; in {
				d.passDown(s, share, next)
			}
		}
		level = next
	}
}

func (d *Disk) passDown(s *Side, share float64, next map[*Disk]float64) {
	var busy, slowest float64
	shared, op := false, MainOp(s, d)
	for _, lower := range d.Beneath {
		busy, slowest = busy+lower.Busy, max(slowest, LatencyOf(s, lower, op).Mean())
		shared = shared || lower.Transfers().Bytes > mostCarried*d.Transfers().Bytes+threshold.LeastBytes
	}
	own := 1 - tally.Fraction(busy, d.Busy)
	// Work may pile up in a layer while a device beneath is always busy: for want of its slots, or of the layer's CPU.
	pilesUp := own < 0.5 && slowest < (1-clearlyOwn)*LatencyOf(s, d, op).Mean()
	if own < mostOfStack && (shared || pilesUp) {
		return
	}
	d.Adds, d.AddsKnown = d.Adds+share*own, true
	for _, lower := range d.Beneath {
		if !shared {
			next[lower] += share * (1 - own) * tally.Quotient(lower.Busy, busy)
		}
	}
}

// Stack returns a disk and all beneath it, from the top.
func (d *Disk) Stack() []*Disk {
	all := []*Disk{d}
	for i := 0; i < len(all); i++ {
		for _, lower := range all[i].Beneath {
			if !slices.Contains(all, lower) {
				all = append(all, lower)
			}
		}
	}
	return all
}

// SlowestLayer returns the device that adds most of a stack's time, or nil if none is known to.
func (d *Disk) SlowestLayer() *Disk {
	for _, layer := range d.Stack() {
		if layer.Adds >= mostOfStack {
			return layer
		}
	}
	return nil
}

// PassesOn reports whether the devices beneath moved most of a layer's bytes, which a cache between them prevents.
func (d *Disk) PassesOn() bool {
	var moved float64
	for _, lower := range d.Beneath {
		moved += lower.Transfers().Bytes
	}
	return moved > d.Transfers().Bytes/2
}

// Label returns a disk's name, with the one that its user gave it.
func (d *Disk) Label() string {
	if d.Alias == "" {
		return d.Name
	}
	return d.Name + " (" + string(d.Alias) + ")"
}
