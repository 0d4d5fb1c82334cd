package requests

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"lull/recording"
)

// A Program is what the processes of one name did on sockets in a stretch, whether or not they are the workload.
type Program struct {
	// Answered counts the requests that it answered, and Accepted those that were the first on their connection.
	Answered, Accepted float64
	// Workers is the most threads that answered in one slice. Processes is true if no two were of one process.
	Workers   int
	Processes bool
	// Helped is the CPU time of its threads that answered none, less that of those that did.
	Helped time.Duration
	// Backlog is the limit of its listen queue, of which Queued is the most that was used. Drops counts the connections that did not fit.
	Backlog, Queued uint32
	Drops           float64
	// Resent counts the segments of its replies that were sent again.
	Resent float64
	Calls  map[recording.Object]*Calls
}

// Calls sums a program's calls to one server.
type Calls struct {
	// Connects counts those that were the first on their connection, and Resent the segments that were sent again.
	Count, Seconds, Connects, Resent float64
	RoundTrip                        time.Duration
	// AtOnce is the most that one process had open at a tick.
	AtOnce int
	// Server names the program that answered, if it was recorded.
	Server string
	// joined is the time of the calls whose server was recorded on another machine, and onTheWay the network's part of it.
	joined, onTheWay float64
}

// Mean is the time of a call, in seconds.
func (c Calls) Mean() float64 { return c.Seconds / c.Count }

// Programs sums the stretch by what name gives for each thread.
func Programs[Name comparable](s Stretch, name func(recording.ThreadID) Name) map[Name]*Program {
	all := map[Name]*Program{}
	program := func(thread recording.ThreadID) *Program {
		if all[name(thread)] == nil {
			all[name(thread)] = &Program{Processes: true, Calls: map[recording.Object]*Calls{}}
		}
		return all[name(thread)]
	}
	calls := func(thread recording.ThreadID, id recording.ObjectID) *Calls {
		p, server := program(thread), s.run.Object(id)
		p.Calls[server] = cmp.Or(p.Calls[server], &Calls{})
		if by := s.Answered[id]; by != 0 {
			p.Calls[server].Server = s.run.Threads[s.run.Threads[by].Leader].Name
		}
		return p.Calls[server]
	}
	for i := s.First; i < s.Last; i++ {
		slice, workers := &s.run.Slices[i], map[recording.ThreadID]bool{}
		for _, t := range slice.RequestTotals {
			if t.Client {
				c := calls(t.Thread, t.Server)
				c.Count, c.Seconds, c.Connects = c.Count+float64(t.Count), c.Seconds+t.Latency.Seconds(), c.Connects+float64(t.First)
			} else {
				p := program(t.Thread)
				p.Answered, p.Accepted, workers[t.Thread] = p.Answered+float64(t.Count), p.Accepted+float64(t.First), true
			}
		}
		for _, r := range s.inSlice[i] {
			if !r.IsCall() && r.Latency > 0 && !r.Has(recording.RequestParked) {
				workers[r.Thread] = true
			}
		}
		counted, processes := map[*Program]int{}, map[recording.ThreadID]bool{}
		for thread := range workers {
			p, leader := program(thread), s.run.Threads[thread].Leader
			counted[p]++
			p.Workers, p.Processes, processes[leader] = max(p.Workers, counted[p]), p.Processes && !processes[leader], true
		}
		for _, a := range slice.Activity {
			if p := all[name(a.Thread)]; p != nil && workers[a.Thread] {
				p.Helped -= a.CPU
			} else if p != nil {
				p.Helped += a.CPU
			}
		}
		for _, l := range slice.Listeners {
			p := program(l.Process)
			p.Backlog, p.Queued, p.Drops = l.Limit, max(p.Queued, l.Length), p.Drops+float64(l.Drops)
		}
		for _, r := range s.inSlice[i] { // a window leaves the time of those that outlast it out of its totals
			if r.slice == i && r.IsCall() && r.Has(recording.RequestCut) && !r.Has(recording.RequestConnecting) {
				calls(r.Thread, r.Server).Seconds += float64(r.Count) * (r.To - r.From).Seconds()
			}
		}
		stretch := slice.Length().Seconds() / max(slice.Length()-slice.Unseen, 1).Seconds()
		for _, span := range slice.RequestSpans {
			switch began, _ := slice.RequestBounds(&span); {
			case span.Has(recording.RequestResent) && slice.Unseen > 0 && began < slice.Start: // a window stands for those that it saw sent
			case span.Has(recording.RequestResent) && span.Has(recording.RequestClient):
				calls(span.Thread, span.Server).Resent += stretch * float64(span.Count)
			case span.Has(recording.RequestResent):
				program(span.Thread).Resent += stretch * float64(span.Count)
			case span.Has(recording.RequestJoined): // what both ends show replaces TCP's shortest, which may be from better times
				c, weight := calls(span.Thread, span.Server), float64(span.Count)*float64(max(span.To-span.From, 1))
				c.RoundTrip, c.joined, c.onTheWay = max(c.RoundTrip, span.Queued), c.joined+weight, c.onTheWay+weight*span.Queued.Seconds()/max(span.Length(), 1).Seconds()
			case span.Has(recording.RequestClient) && span.Queued > 0 && calls(span.Thread, span.Server).joined == 0:
				c := calls(span.Thread, span.Server)
				c.RoundTrip = min(cmp.Or(c.RoundTrip, span.Queued), span.Queued)
			}
		}
	}
	for pool, most := range s.Pools() {
		c := calls(pool.Process, pool.Server)
		// A window may see no call whole.
		if c.AtOnce = max(c.AtOnce, most); c.onTheWay > c.joined/2 && c.Count > 0 {
			c.RoundTrip = time.Duration(c.onTheWay / c.joined * c.Seconds / c.Count * float64(time.Second))
		}
	}
	return all
}

// A Pool is the connections of one process to one server.
type Pool struct {
	Process recording.ThreadID
	Server  recording.ObjectID
}

// Pools returns the most calls that each had open at one tick of the run.
func (x *Index) Pools() map[Pool]int {
	if x.pools != nil {
		return x.pools
	}
	changes := map[Pool]map[time.Duration]int{}
	for _, r := range x.all {
		if r.IsCall() && !r.Has(recording.RequestResent) {
			pool := Pool{x.run.Threads[r.Thread].Leader, r.Server}
			if changes[pool] == nil {
				changes[pool] = map[time.Duration]int{}
			}
			changes[pool][r.From] += int(r.Count)
			changes[pool][r.To] -= int(r.Count)
		}
	}
	x.pools = map[Pool]int{}
	for pool, byTick := range changes {
		open := 0
		for _, tick := range slices.Sorted(maps.Keys(byTick)) {
			open += byTick[tick]
			x.pools[pool] = max(x.pools[pool], open)
		}
	}
	return x.pools
}
