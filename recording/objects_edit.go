package recording

import "slices"

// badObjectUse returns an entry that is out of range, or nil.
func (r *Run) badObjectUse(use *ObjectUse) any {
	if !validTimes(use.Traced) {
		return use.Traced
	}
	for _, c := range use.Calls {
		if !r.hasObject(c.Object) || !r.hasThread(c.Process) || !validTimes(c.Time, c.Longest) {
			return c
		}
	}
	for _, c := range use.System {
		if !within(c.Name, r.Series) || !r.hasThread(c.Process) || !validTimes(c.Time) {
			return c
		}
	}
	for _, l := range use.Latencies {
		if !r.hasObject(l.Object) {
			return l
		}
	}
	for _, reading := range use.Readings {
		if !r.hasObject(reading.Object) {
			return reading
		}
	}
	return nil
}

func (c *copier) objectUse(use ObjectUse) ObjectUse {
	use.Calls, use.Latencies, use.Readings = slices.Clone(use.Calls), slices.Clone(use.Latencies), slices.Clone(use.Readings)
	for i, calls := range use.Calls {
		use.Calls[i].Object, use.Calls[i].Process = c.object(calls.Object), c.thread(calls.Process)
	}
	use.System = slices.Clone(use.System)
	for i, calls := range use.System {
		use.System[i].Process = c.thread(calls.Process)
	}
	for i, l := range use.Latencies {
		use.Latencies[i].Object = c.object(l.Object)
	}
	for i, reading := range use.Readings {
		use.Readings[i].Object = c.object(reading.Object)
	}
	return use
}

// mergeObjectUse keeps the last reading of each property.
func mergeObjectUse(parts []Slice) (whole ObjectUse) {
	for i := range parts {
		whole.Traced += min(parts[i].Objects.Traced, parts[i].Length())
	}
	whole.Calls = sumRows(gather(parts, func(s *Slice) []Calls { return s.Objects.Calls }),
		func(c Calls) Calls { return Calls{Object: c.Object, Process: c.Process, Call: c.Call} },
		func(sum, c *Calls) bool {
			sum.Longest = max(sum.Longest, c.Longest)
			return addAmount(&sum.Count, c.Count) && addAmount(&sum.Bytes, c.Bytes) && addTimes(&sum.Time, c.Time) &&
				addAmount(&sum.Missed, c.Missed) && addAmount(&sum.Fetched, c.Fetched) && addAmount(&sum.Sequential, c.Sequential)
		})
	whole.System = sumRows(gather(parts, func(s *Slice) []SystemCalls { return s.Objects.System }),
		func(c SystemCalls) SystemCalls { return SystemCalls{Process: c.Process, Name: c.Name} },
		func(sum, c *SystemCalls) bool { return addAmount(&sum.Count, c.Count) && addTimes(&sum.Time, c.Time) })
	whole.Latencies = sumRows(gather(parts, func(s *Slice) []CallLatencies { return s.Objects.Latencies }),
		func(l CallLatencies) CallLatencies { return CallLatencies{l.Object, l.Call, l.Bucket, 0} },
		func(sum, l *CallLatencies) bool { return addCount(&sum.Count, l.Count) })
	whole.Readings = sumRows(gather(parts, func(s *Slice) []Reading { return s.Objects.Readings }),
		func(r Reading) Reading { return Reading{r.Object, r.Property, 0} },
		func(sum, r *Reading) bool {
			*sum = *r
			return true
		})
	return whole
}

// splitsProcess reports whether some threads of a process are kept and others are not.
func (r *Run) splitsProcess(kept []bool) bool {
	for id, thread := range r.Threads {
		if !thread.Outside && kept[id] != kept[thread.Leader] {
			return true
		}
	}
	return false
}

// of keeps the calls of some processes, and the latencies in which no other had a part.
// Calls are not counted by thread, so none are known of a process that is split.
func (use ObjectUse) of(kept []bool, split bool) ObjectUse {
	if split {
		return ObjectUse{Readings: use.Readings}
	}
	shared, all := map[Calls]bool{}, use.Calls
	use.System = slices.DeleteFunc(slices.Clone(use.System), func(c SystemCalls) bool { return !kept[c.Process] })
	use.Calls = slices.DeleteFunc(slices.Clone(use.Calls), func(c Calls) bool {
		if c.Call == CallEvict {
			return !slices.ContainsFunc(all, func(own Calls) bool { return own.Object == c.Object && kept[own.Process] })
		}
		if !kept[c.Process] {
			shared[Calls{Object: c.Object, Call: c.Call}] = true
		}
		return !kept[c.Process]
	})
	use.Latencies = slices.DeleteFunc(slices.Clone(use.Latencies), func(l CallLatencies) bool { return shared[Calls{Object: l.Object, Call: l.Call}] })
	return use
}
