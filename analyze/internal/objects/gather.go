package objects

import (
	"cmp"
	"slices"
	"time"

	"lull/analyze/internal/index"
	"lull/analyze/internal/tally"
	"lull/recording"
)

// Add gathers the slices of one repeat, whose figures count with a weight.
func (s *Set) Add(run *index.Run, part []recording.Slice, weight float64) {
	scales := scales(part)
	if s.addSystemCalls(run, part, scales, weight); len(run.Objects) == 0 {
		return
	}
	var traced, all time.Duration
	sightings := countSightings(part)
	for i, scale := range scales {
		use := &part[i].Objects
		traced, all = traced+use.Traced, all+part[i].Length()
		s.addCalls(run, use, 1, weight, run.Object)
		if scale > 1 {
			s.addCalls(run, use, scale-1, weight, extrapolate(run.Run, use, sightings))
		}
	}
	s.Traced += weight * tally.Fraction(traced.Seconds(), all.Seconds())
	s.addReadings(run, part)
	s.addWaits(run, part, weight)
}

// InPart reports whether calls were counted for a part of the time only. It allows for the rounding of a mean.
func (s *Set) InPart() bool { return s.Traced < 1-1e-9 }

func (s *Set) addSystemCalls(run *index.Run, part []recording.Slice, scales []float64, weight float64) {
	if s.System == nil {
		s.System = map[string]Waits{}
	}
	for i, scale := range scales {
		for _, c := range part[i].Objects.System {
			name, times := run.Series[c.Name].Of, weight*max(scale, 1)
			s.System[name] = Waits{s.System[name].Count + times*float64(c.Count), s.System[name].Seconds + times*c.Time.Seconds()}
		}
	}
}

// addCalls adds each call scale times, to the object that as chooses.
func (s *Set) addCalls(run *index.Run, use *recording.ObjectUse, scale, weight float64, as func(recording.ObjectID) recording.Object) {
	for _, c := range use.Calls {
		o, times := s.object(as(c.Object), ""), weight*scale
		if c.Call == recording.CallEvict {
			if evictor := run.Party(c.Process); evictor.Outside && !evictor.Kernel && evictor.Name != "" {
				tally.AddScaled(&o.Evictors, map[string]float64{evictor.Name: float64(c.Count)}, times)
			}
			continue
		}
		o.calls(c.Call).add(&Calls{
			Count: times * float64(c.Count), Bytes: times * float64(c.Bytes), Seconds: times * c.Time.Seconds(), Longest: c.Longest.Seconds(),
			Missed: times * float64(c.Missed), Fetched: times * float64(c.Fetched), Sequential: times * float64(c.Sequential),
		})
		switch {
		case c.Process == 0 || c.Bytes == 0:
		case slices.Contains(Reads, c.Call):
			o.Readers[run.Process(c.Process)] += times * float64(c.Bytes)
		case slices.Contains(Writes, c.Call):
			o.Writers[run.Process(c.Process)] += times * float64(c.Bytes)
		}
	}
	for _, l := range use.Latencies {
		s.object(as(l.Object), "").calls(l.Call).Latencies.Add(l.Bucket, scale*float64(l.Count))
	}
}

func (s *Set) addReadings(run *index.Run, part []recording.Slice) {
	fresh := map[*Object]bool{}
	for i := range part {
		for _, r := range part[i].Objects.Readings {
			o := s.object(run.Object(r.Object), "")
			if !fresh[o] {
				fresh[o], o.First, o.Last = true, map[recording.Property]float64{}, map[recording.Property]float64{}
			}
			if _, known := o.First[r.Property]; !known {
				o.First[r.Property] = float64(r.Value)
			}
			if o.Last[r.Property] = float64(r.Value); r.Property == recording.PropertyOpenMode {
				o.Modes |= r.Value
			}
		}
	}
}

// addWaits follows each wait through the slices that do not repeat it.
func (s *Set) addWaits(run *index.Run, part []recording.Slice, weight float64) {
	type openWait struct {
		*Object
		condition recording.Condition
		since, at time.Duration
	}
	open, locks := map[recording.ThreadID]openWait{}, map[recording.StackID]string{}
	settle := func(id recording.ThreadID, until time.Duration) {
		wait := open[id]
		wait.addWaits(wait.condition, Waits{Seconds: weight * max(0, until-wait.at).Seconds()})
		delete(open, id)
	}
	for i := range part {
		slice := &part[i]
		var opened []*recording.Time
		for j := range slice.Times {
			t := &slice.Times[j]
			if t.State != recording.Blocked {
				continue
			}
			if _, known := locks[t.Stack]; !known {
				locks[t.Stack] = lockAt(run, t.Stack)
			}
			o, length := s.waitedFor(run, t, locks[t.Stack]), t.Duration
			if earlier, found := open[t.Thread]; found && t.Flags&(recording.Resumed|recording.Open) != 0 {
				length += slice.Start - earlier.since
				settle(t.Thread, slice.Start)
			}
			if o == nil {
				continue
			}
			o.addWaits(run.Object(t.Object).Condition, Waits{weight * float64(t.Count), weight * t.Duration.Seconds()})
			if t.Wake == recording.WakeTask && t.Peer != 0 {
				o.Peers[run.Process(t.Peer)] += weight * length.Seconds()
			}
			if t.Flags&recording.Open != 0 {
				opened = append(opened, t)
			}
		}
		for _, t := range opened {
			open[t.Thread] = openWait{s.waitedFor(run, t, locks[t.Stack]), run.Object(t.Object).Condition, slice.End - t.Duration, slice.End}
		}
	}
	for id := range run.Threads {
		if _, found := open[recording.ThreadID(id)]; found {
			end := part[len(part)-1].End
			settle(recording.ThreadID(id), min(cmp.Or(run.Threads[id].End, end), end))
		}
	}
}

// waitedFor returns nil if the wait was for no object.
func (s *Set) waitedFor(run *index.Run, t *recording.Time, lock string) *Object {
	if lock == Futex || t.Object == 0 && lock != "" {
		return s.object(recording.Object{}, lock+" in "+run.Process(t.Thread))
	}
	if t.Object == 0 {
		return nil
	}
	return s.object(run.Object(t.Object), lock)
}
