package live

import (
	"cmp"
	"slices"
	"time"

	"lull/recording"
)

const (
	// longestSeam is the most by which two runs may miss each other and still be one stretch.
	longestSeam = 100 * time.Millisecond
	// mostPrograms is how many descriptions a stretch keeps.
	mostPrograms = 200
)

// stretches joins runs into one for each unbroken stretch of time, so that each keeps its place by the clock.
type stretches struct {
	// grain is the length to which slices are thinned, or 0.
	grain time.Duration

	done     []*recording.Run
	joiner   *recording.Joiner
	programs []recording.Program
	end      time.Time
	// unthinned counts the runs that were added since the joined one was last thinned.
	unthinned int
}

// add takes the slices of a run that have their middle in a window, or that touch it, and that come after all earlier ones.
func (s *stretches) add(run *recording.Run, from, to time.Time, touching bool) {
	first, last := run.End(), run.Start()
	for i := range run.Slices {
		slice := &run.Slices[i]
		middle := run.Started.Add(slice.Start + slice.Length()/2)
		within := !middle.Before(from) && middle.Before(to) || touching && run.Started.Add(slice.End).After(from) && run.Started.Add(slice.Start).Before(to)
		if within && middle.After(s.end) {
			first, last = min(first, slice.Start), slice.End
		}
	}
	if first >= last {
		return
	}
	if first > run.Start() || last < run.End() {
		run = run.Window(first, last)
	}
	if s.joiner == nil || run.Started.Add(first).Sub(s.end).Abs() > longestSeam {
		s.endStretch()
		s.joiner = &recording.Joiner{}
	}
	s.end = run.Started.Add(last)
	s.addPrograms(run)
	if s.grain > 0 {
		run = run.Thin(s.grain)
	}
	s.joiner.Add(run)
	// Runs that are shorter than the grain merge only once they are joined.
	if s.unthinned++; s.grain > 0 && s.unthinned > mostSlices {
		joined := s.joiner.Run().Thin(s.grain)
		s.joiner, s.unthinned = &recording.Joiner{}, 0
		s.joiner.Add(joined)
	}
}

// addPrograms cuts a run's descriptions to its slices, and joins those that go on from the run before.
func (s *stretches) addPrograms(run *recording.Run) {
	began := run.Started.Add(run.Start())
	for _, p := range run.Programs {
		if p.To = earlier(cmp.Or(p.To, s.end), s.end); !p.To.After(later(p.From, began)) {
			continue
		}
		same := func(old recording.Program) bool {
			return old.From.Equal(p.From) && old.PID == p.PID && old.Process == p.Process && old.Cgroup == p.Cgroup
		}
		if at := slices.IndexFunc(s.programs, same); at >= 0 {
			s.programs[at].To = p.To
		} else {
			s.programs = append(s.programs, p)
		}
	}
	if len(s.programs) > mostPrograms {
		// Without its limit, a wait would be misnamed.
		slices.SortStableFunc(s.programs, func(a, b recording.Program) int {
			return cmp.Or(min(len(b.Limits), 1)-min(len(a.Limits), 1), cmp.Compare(b.To.Sub(b.From), a.To.Sub(a.From)))
		})
		s.programs = s.programs[:mostPrograms]
	}
}

func (s *stretches) endStretch() {
	if s.joiner == nil {
		return
	}
	run := s.joiner.Run()
	if s.grain > 0 {
		run = run.Thin(s.grain)
	}
	run.Programs = s.programs
	s.done, s.joiner, s.programs, s.unthinned = append(s.done, run), nil, nil, 0
}

// memory returns about how many bytes it holds.
func (s *stretches) memory() (bytes int64) {
	for _, run := range s.done {
		bytes += run.Memory()
	}
	if s.joiner != nil {
		bytes += s.joiner.Run().Memory()
	}
	return bytes
}

// finish hands over all that was added so far.
func (s *stretches) finish() (runs []*recording.Run) {
	s.endStretch()
	runs, s.done = s.done, nil
	return runs
}
