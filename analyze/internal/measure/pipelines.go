package measure

import (
	"maps"
	"slices"
)

// askedBytes counts what the program asked to move. A copy counts once, and so
// does what passes from one process of a pipeline to the next.
func (r *Repeat) askedBytes() float64 {
	var sum, most, piped float64
	for _, id := range slices.Sorted(maps.Keys(r.processes)) {
		p := r.processes[id]
		sum, most = sum+p.moved(), max(most, p.moved())
		for _, partner := range p.partners {
			if a, b := p.pipeline(), partner.pipeline(); a != b {
				a.joined = b
				sum -= p.match(partner)
			}
		}
		if p.piped > r.Ledger.Wall/10 {
			piped += p.moved()
		}
	}
	if r.largestStage, r.unmatched = most, piped > sum/10; r.unmatched {
		return most // the stages cannot be matched up without wakers
	}
	return max(sum, most)
}

// match returns the most that can have passed between two processes. No byte is matched
// twice, or a parent that hears a word from each of many children would cancel all their work.
func (p *processBytes) match(other *processBytes) float64 {
	passed := min(p.moved(), other.moved(), p.read+p.written-p.matched, other.read+other.written-other.matched)
	p.matched += passed
	other.matched += passed
	return passed
}

func (p *processBytes) pipeline() *processBytes {
	for p.joined != nil {
		if p.joined.joined != nil {
			p.joined = p.joined.joined
		}
		p = p.joined
	}
	return p
}
