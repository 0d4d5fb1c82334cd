package ledger

import (
	"maps"
	"slices"

	"lull/analyze/cause"
	"lull/recording"
)

// A pool holds the samples of all processes of one name. It splits the running
// time of those that no sample hit in a slice, as most short-lived ones are.
type pool struct {
	stacks map[recording.StackID]float64
	causes Thread // for its Own
	count  float64
	// user and system are CPU time as the kernel splits it, in tiers with no kernel samples.
	user, system    float64
	running, sleeps float64
	unsampled       float64
}

// A cpuSplit has a pool for each process name.
type cpuSplit []pool

func (b *builder) poolSamples(first, last int) cpuSplit {
	pools := make(cpuSplit, len(b.names))
	for i := first; i < last; i++ {
		for _, sample := range b.Slices[i].Samples {
			p := &pools[b.process[sample.Thread]]
			if p.stacks == nil {
				p.stacks = map[recording.StackID]float64{}
			}
			p.stacks[sample.Stack] += float64(sample.Count)
			p.causes.addOwn(b.coarsen(b.runningCause(sample.Stack)), float64(sample.Count))
			p.count += float64(sample.Count)
			b.result.Samples += float64(sample.Count)
		}
		for n := range b.Slices[i].Times {
			t := &b.Slices[i].Times[n]
			if p := &pools[b.process[t.Thread]]; t.State == recording.Running {
				p.running += t.Duration.Seconds()
			} else if t.State == recording.Blocked {
				p.sleeps += float64(t.Count)
			}
		}
		for _, a := range b.Slices[i].Activity {
			p := &pools[b.process[a.Thread]]
			p.user, p.system = p.user+a.User.Seconds(), p.system+a.System.Seconds()
		}
	}
	return pools
}

// bookRunning splits running time by stack, in the ledger and in the thread's own.
func (b *builder) bookRunning(s *sheet, it *item, thread *Thread) {
	own, factor := it.seconds, s.factor[running]
	put := func(c cause.Cause, stack recording.StackID, seconds float64) {
		if seconds > 0 {
			thread.addOwn(b.coarsen(c), seconds)
			b.book(s.thread, c, stack, seconds*factor)
		}
	}
	if it.stack != 0 {
		put(b.runningCause(it.stack), it.stack, own)
		return
	}
	p, rest := &b.cpu[b.process[s.thread]], cause.CPUOther
	if !b.samplesKernel {
		user := own * ratio(p.user, p.user+p.system)
		put(cause.CPUOther, 0, own-user)
		own, rest = user, cause.User
	} else {
		own -= s.bookDepartures(own*p.unseenShare(b.SamplePeriod), put)
	}
	var count float64
	for _, sample := range s.samples {
		count += float64(sample.Count)
	}
	switch {
	case count > 0:
		for _, sample := range s.samples {
			put(b.runningCause(sample.Stack), sample.Stack, own*float64(sample.Count)/count)
		}
	case p.count > 0:
		p.unsampled += own * factor
		for _, part := range p.causes.Own {
			thread.addOwn(part.Cause, own*part.Seconds/p.count)
			if b.point != nil && own*factor > 0 {
				b.point[part.Cause] += own * factor * part.Seconds / p.count
			}
		}
	default:
		put(rest, 0, own)
	}
}

func (b *builder) bookUnsampled() {
	for process := range b.cpu {
		p := &b.cpu[process]
		if p.unsampled <= 0 {
			continue
		}
		for _, stack := range slices.Sorted(maps.Keys(p.stacks)) {
			b.bookPlace(place{b.coarsen(b.runningCause(stack)), int32(process), stack}, p.unsampled*p.stacks[stack]/p.count)
		}
	}
}
