package join

import (
	"cmp"
	"math"
	"slices"
	"time"
)

const (
	// The network's part is measured in blocks of whole bins. A block ends once its standard error is at most precision of the calls' time.
	shortestBin, mostBins = time.Second, 512
	precision             = 0.03
	// significant is by how many standard errors the measurement must differ from TCP's shortest round trips to replace them.
	significant = 3
	// A call that is open in severalWindows of its client's is not there by chance.
	severalWindows = 3
	// mostSkew is by how much a clock is taken to be wrong at most, where the requests do not tell.
	mostSkew = time.Minute
)

// A block sums some time on the connections of one caller, in seconds.
type block struct {
	// called is the clients' time in calls, and explained the servers' in requests and that of lost packets.
	called, explained float64
	// variance is that of their difference. It is sampled if either machine saw only windows, so that no request need be known to both.
	variance, sampled float64
	windowed          bool
	pieces            []piece
}

// A piece is the time of a call within a block.
type piece struct {
	call    *request
	seconds float64
}

func (b *block) error() float64 { return math.Sqrt(b.variance) }

func (b *block) add(more *block) {
	b.called, b.explained, b.variance = b.called+more.called, b.explained+more.explained, b.variance+more.variance
	b.pieces = append(b.pieces, more.pieces...)
}

// bins cut the time from from up to to into equal parts.
type bins struct {
	from, to, width time.Duration
	all             []block
}

// each visits the bins that some time lies in.
func (b *bins) each(from, to time.Duration, visit func(bin *block, seconds float64)) {
	for from, to = max(from, b.from), min(to, b.to); from < to; {
		n := (from - b.from) / b.width
		until := min(to, b.from+(n+1)*b.width)
		visit(&b.all[n], (until - from).Seconds())
		from = until
	}
}

// count visits the bins of a request up to one of its edges. A tick is wrong by up to its period, and a request that was drawn by all its time.
func (b *bins) count(m *machine, r *request, until int32, visit func(bin *block, seconds float64)) {
	count, tick := float64(r.Count), period(&m.Slices[r.slice]).Seconds()
	b.each(m.edge(int(r.slice), r.From), m.edge(int(r.slice), until), func(bin *block, seconds float64) {
		rounding := count * min(seconds, tick)
		bin.variance += rounding*rounding + count*(count-1)*seconds*seconds
		bin.sampled += count * count * seconds * seconds
		visit(bin, count*seconds)
	})
}

// splitCalls marks the calls for which both ends were recorded, and gives each the network's part.
func (l *link) splitCalls(first *machine) {
	from, to := first.bounds()
	for _, m := range []*machine{l.client, l.server} {
		start, end := m.bounds()
		from, to = max(from, start), min(to, end)
	}
	if from >= to {
		return
	}
	width, skew := max(shortestBin, (to-from)/mostBins), time.Duration(0)
	// Without aligned clocks, the network gets only what the server cannot explain at any time nearby.
	if l.client != first && !l.client.Aligned || l.server != first && !l.server.Aligned {
		width, skew = to-from, mostSkew
	}
	for _, connections := range l.connections {
		b := bins{from, to, width, make([]block, (to-from+width-1)/width)}
		b.fill(l, connections, &bins{from - skew, to + skew, width + 2*skew, b.all})
		for _, block := range b.blocks() {
			delay, measured := block.delay(skew > 0)
			for _, p := range block.pieces {
				own := p.call.Queued
				if measured {
					own = min(delay, p.call.Length())
				}
				// A call that reaches over several blocks gets their mean.
				p.call.joined += p.seconds
				p.call.network += time.Duration(float64(own-p.call.network) * p.seconds / p.call.joined)
			}
		}
	}
}

// fill counts the server's time through a view of the same bins, which may be wider.
func (b *bins) fill(l *link, connections []connection, atServer *bins) {
	for _, m := range []*machine{l.client, l.server} {
		for n := range m.Slices {
			if slice := &m.Slices[n]; slice.Unseen > 0 {
				b.each(slice.Start+m.shift, slice.End+m.shift, func(bin *block, _ float64) { bin.windowed = true })
			}
		}
	}
	explain := func(bin *block, seconds float64) { bin.explained += seconds }
	// The sums must not depend on the order of a map.
	slices.SortFunc(connections, func(a, b connection) int {
		return cmp.Compare(a.client.turns[0].Connection, b.client.turns[0].Connection)
	})
	for _, c := range connections {
		number := c.client.turns[0].Connection
		l.client.shared[number], l.server.shared[number] = true, true
		l.server.Connections++
		for _, call := range c.client.turns {
			b.count(l.client, call, call.Taken, func(bin *block, seconds float64) {
				bin.called, bin.pieces = bin.called+seconds, append(bin.pieces, piece{call, seconds})
			})
		}
		for _, r := range c.server.turns {
			l.server.serves[r.Thread] = true
			atServer.count(l.server, r, r.To, explain)
		}
		for _, e := range []*end{c.client, c.server} {
			for _, r := range e.resent {
				b.count(e.machine, r, r.To, explain)
			}
		}
	}
}

// blocks joins neighbouring bins until each is precise enough. What is left over goes to the last.
func (b *bins) blocks() []block {
	blocks := []block{{}}
	for i := range b.all {
		bin, last := &b.all[i], &blocks[len(blocks)-1]
		if bin.windowed {
			bin.variance = bin.sampled
		}
		if last.add(bin); last.called > 0 && last.error() <= precision*last.called {
			blocks = append(blocks, block{})
		}
	}
	if n := len(blocks) - 1; n > 0 {
		blocks[n-1].add(&blocks[n])
		return blocks[:n]
	}
	return blocks
}

// delay returns the time that the network must have added to each call, or to a shorter one its whole length, to make up what the
// server does not explain. It is not measured if TCP's shortest round trips do that well enough, or exceed what is only a lower bound.
func (b *block) delay(lowerBound bool) (delay time.Duration, measured bool) {
	left := b.called - b.explained
	var byTCP, calls float64
	windows := map[int32]bool{}
	for _, p := range b.pieces {
		windows[p.call.slice] = true
		length := max(p.call.Length(), 1).Seconds()
		byTCP, calls = byTCP+p.seconds*p.call.Queued.Seconds()/length, calls+p.seconds/length
	}
	// Windows of unlike length make the error large. But calls that are open in several would show in any of the server's too.
	missing := b.explained+byTCP < b.called/10 && len(windows) >= severalWindows
	if math.Abs(left-byTCP) <= significant*b.error() && !missing || lowerBound && left < byTCP {
		return 0, false
	}
	slices.SortStableFunc(b.pieces, func(a, b piece) int { return cmp.Compare(a.call.Length(), b.call.Length()) })
	for _, p := range b.pieces {
		length := max(p.call.Length(), 1)
		if left < calls*length.Seconds() {
			return max(delay, time.Duration(left/calls*float64(time.Second))), true
		}
		delay, left, calls = length, left-p.seconds, calls-p.seconds/length.Seconds()
	}
	return delay, true
}
