//go:build linux

package live

import (
	"cmp"
	"context"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"lull/collector"
	"lull/recording"
)

const (
	// firstSlice is short, since it only finds the processes to describe.
	firstSlice = 300 * time.Millisecond
	// A run's tables may grow without end, as with files of ever new names. So another run takes over after so many new entries.
	mostGrowth = 50_000
	// Threads count for less, since their entries are reused.
	threadsPerEntry = 2
)

// Settings say what to record, and how.
type Settings struct {
	Target collector.Target
	// These are as in [collector.Options].
	Tier       recording.Tier
	SampleRate int
	Interval   time.Duration
	Budget     float64
	Groups     []Group
	// Counts returns further counts for a slice of some length. It may be nil, and must not block.
	Counts func(length time.Duration) map[recording.Series]uint64
}

// A Recorder fills a History. Its methods are safe for concurrent use.
type Recorder struct {
	History *History

	mu       sync.Mutex
	settings Settings
	// relabel is set when the groups may have changed.
	relabel bool
}

// Configure takes effect at the next slice.
func (r *Recorder) Configure(settings Settings) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.settings, r.relabel = settings, true
}

func (r *Recorder) current() (settings Settings, relabel bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	relabel, r.relabel = r.relabel, false
	return r.settings, relabel
}

// Run records until ctx is done, recording fails, or the target's process tree has exited.
// When a run of the collector has to be replaced, it goes on until its successor records, so no time is lost.
func (r *Recorder) Run(ctx context.Context) (err error) {
	var previous *session
	for {
		s := r.start(ctx, previous)
		select {
		case <-s.spent:
			previous = s
		case <-s.done:
			previous.finish()
			return cmp.Or(s.err, r.History.Flush())
		}
	}
}

// A session is one run of the collector.
type session struct {
	*Recorder
	settings Settings
	previous *session
	stop     context.CancelFunc
	// spent is closed when it wants a successor, and done when it has ended with err.
	spent, done chan struct{}
	retire      func()
	err         error

	labeller  *labeller
	programs  *programs
	firstSize int
	// crowd is the most threads that have been alive since any were lost, or 0.
	crowd int
	// segment is the run that the latest slice went into, and segmentStart when that began.
	segment      *recording.Run
	segmentStart time.Time
}

func (r *Recorder) start(ctx context.Context, previous *session) *session {
	s := &session{Recorder: r, previous: previous, spent: make(chan struct{}), done: make(chan struct{}), labeller: newLabeller(), programs: newPrograms()}
	s.settings, _ = r.current()
	s.retire = sync.OnceFunc(func() { close(s.spent) })
	ctx, s.stop = context.WithCancel(ctx)
	options := collector.Options{
		Tier: s.settings.Tier, SampleRate: s.settings.SampleRate, Interval: s.settings.Interval, FirstInterval: min(firstSlice, s.settings.Interval),
		Budget: s.settings.Budget, ReuseThreads: true,
		OnSlice: func(run *recording.Run, slice *recording.Slice) {
			if s.err == nil {
				if s.err = s.take(run, slice); s.err != nil {
					s.stop()
				}
			}
		},
	}
	go func() {
		defer close(s.done)
		defer s.stop()
		defer s.programs.close()
		_, err := collector.Attach(ctx, s.settings.Target, options)
		s.err = cmp.Or(s.err, err)
	}()
	return s
}

// finish ends a session, if there is one, and waits for its last slice.
func (s *session) finish() {
	if s != nil {
		s.stop()
		<-s.done
	}
}

func (s *session) take(run *recording.Run, slice *recording.Slice) error {
	// Only this reading of the clock follows its steps. The slice's own times are monotonic.
	ended := time.Now().Round(0).Add(slice.End - time.Since(run.Started))
	settings, relabel := s.current()
	size := len(run.Threads)/threadsPerEntry + len(run.Stacks) + len(run.Frames) + len(run.Series) + len(run.Objects)
	first := s.firstSize == 0
	if first {
		s.previous.finish()
		s.firstSize, s.previous = size, nil
		defer debug.FreeOSMemory() // loading a tier takes more than running it
	}
	s.labeller.label(run, slice, settings.Groups, relabel || first)
	counts := s.programs.follow(run, slice, ended.Add(-slice.Length()).Truncate(time.Millisecond))
	if settings.Counts != nil {
		maps.Copy(counts, settings.Counts(slice.Length()))
	}
	changed := settings.Tier != s.settings.Tier || settings.SampleRate != s.settings.SampleRate || settings.Interval != s.settings.Interval || settings.Budget != s.settings.Budget
	if mayRecover := s.noteLostThreads(run, slice); changed || mayRecover || size-s.firstSize > mostGrowth {
		s.retire()
	}
	return s.History.Add(run, slice, ended, func(b *recording.Builder, copied *recording.Slice) { s.annotate(run, b, copied, counts) })
}

// noteLostThreads reports whether threads were left out for want of room, and the machine has since lost many others.
func (s *session) noteLostThreads(run *recording.Run, slice *recording.Slice) (mayRecover bool) {
	lost := slices.ContainsFunc(slice.Counts, func(c recording.Count) bool {
		return run.Series[c.Series] == recording.Series{Name: recording.Lost, Of: lostThreads}
	})
	if !lost && s.crowd == 0 {
		return false
	}
	living := 1
	for i := range run.Threads {
		if thread := &run.Threads[i]; thread.End == 0 && !thread.Outside {
			living++
		}
	}
	s.crowd = max(s.crowd, living)
	return !lost && living < s.crowd*3/4
}

// annotate completes a slice's copy and its segment. Of a cgroup's counts, those that were read for every slice replace the collector's.
func (s *session) annotate(source *recording.Run, b *recording.Builder, slice *recording.Slice, counts map[recording.Series]uint64) {
	run := b.Run
	slice.Counts = slices.DeleteFunc(slice.Counts, func(c recording.Count) bool {
		_, replaced := counts[run.Series[c.Series]]
		return replaced
	})
	for series, value := range counts {
		b.Count(slice, series.Name, series.Of, value)
	}
	if run != s.segment {
		s.segment, s.segmentStart = run, run.Started.Add(slice.Start)
	}
	run.Programs, run.Outsiders = s.programs.since(s.segmentStart), source.Outsiders
	run.Settings, run.Devices, run.Limits = s.programs.machine.Settings, s.programs.machine.Devices, limitsOf(run, func(*recording.Program) bool { return true })
	for _, note := range source.Notes {
		b.Note(note)
	}
	if s.crowd > 0 {
		b.Note(noteBlind)
	}
}
