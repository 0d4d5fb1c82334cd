package measure

import (
	"slices"

	"lull/analyze/internal/index"
	"lull/analyze/internal/objects"
	"lull/analyze/internal/selection"
	"lull/recording"
)

// TimedCalls are the calls on files whose latencies a side sums up, by their keys in Side.Latencies.
var TimedCalls = map[string]recording.Call{"read": recording.CallRead, "write": recording.CallWrite, "sync": recording.CallSync}

func (m *Measurer) measureObjects(s *Side) {
	for _, r := range s.Repeats {
		if r.Can.Live {
			s.Objects.Add(m.runs[r.Run].Run, r.Run.Slices[r.First:r.Last], 1/float64(len(s.Repeats)))
		}
	}
	for _, stack := range s.Stacks {
		if stack.End != nil {
			s.Objects.AddPath(stack.End.Object, stack.End.Cause, stack.Seconds)
		}
	}
	s.Objects.Finish()
	for _, o := range StoredObjects(s) {
		for kind, call := range TimedCalls {
			if calls := o.Calls[call]; calls != nil {
				s.AddLatencies(kind, calls.Latencies)
			}
		}
	}
}

// streamedBytes counts what a stretch moved by the calls whose bytes the kernel keeps no count of. Both ends of a stream count once.
func streamedBytes(run *index.Run, s selection.Stretch) float64 {
	uncounted := []recording.Call{recording.CallSend, recording.CallReceive, recording.CallCopyFrom}
	part := s.Run.Slices[s.First:s.Last]
	if !slices.ContainsFunc(part, func(slice recording.Slice) bool {
		return slices.ContainsFunc(slice.Objects.Calls, func(c recording.Calls) bool { return slices.Contains(uncounted, c.Call) })
	}) {
		return 0
	}
	var set objects.Set
	set.Add(run, part, 1)
	set.Finish()
	sums := make([]float64, len(uncounted))
	for _, o := range set.All {
		for i, call := range uncounted {
			sums[i] += o.Sum(call).Bytes
		}
	}
	return slices.Max(sums)
}

// StoredObjects returns the side's files and folders.
func StoredObjects(s *Side) (stored []*objects.Object) {
	for _, o := range s.Objects.All {
		if o.IsStored() {
			stored = append(stored, o)
		}
	}
	return stored
}

// WritesWith reports whether most of the bytes that the workload wrote to files went to ones that it opened with a mode.
func WritesWith(s *Side, mode uint64) bool {
	var with, all float64
	for _, o := range StoredObjects(s) {
		written := o.Sum(objects.Writes...).Bytes
		if all += written; o.Modes&mode != 0 {
			with += written
		}
	}
	return with > all/2
}
