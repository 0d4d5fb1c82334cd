//go:build linux

package proc

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"lull/recording"
)

// A site is a place where a thread was found waiting.
type site struct {
	function string // from wchan; "" if the kernel did not tell
	// frames holds the whole stack, a line a frame. It is "" if the wait ended before more than function was read.
	frames string
	flags  recording.Flags
}

// waits holds a thread's samples. Only those that found it blocked count: the
// scheduler says how long it was blocked, and the samples say only where.
type waits struct {
	samples map[site]int
	// recent holds the samples of the last slice that had any.
	recent map[site]int
	// whole holds the last complete site seen for each function.
	whole map[string]site
	// last is the latest site. It is settled if the thread has not been seen to leave it.
	last    site
	settled bool
	// repeats counts further samples at last, which are too frequent to go through the map.
	repeats int
}

func (w *waits) add(at site, count int) {
	if w.samples == nil {
		w.samples = map[site]int{}
	}
	w.samples[at] += count
}

func (w *waits) repeat() { w.repeats++ }

func (w *waits) flush() {
	if w.repeats > 0 {
		w.add(w.last, w.repeats)
		w.repeats = 0
	}
}

func (w *waits) sampled() bool { return len(w.samples)+w.repeats > 0 }

func (w *waits) forget() {
	clear(w.samples)
	w.repeats = 0
}

func (s *source) readWchan(t *thread) string {
	text, _ := s.files.read(t.dir, &t.wchanFile)
	return parseFunction(text)
}

// sampleWait counts a look at a thread whose wchan was function, just before its state was read.
// It never looks again for a thread that was running, which would favour short waits over long ones.
func (s *source) sampleWait(t *thread, function string, forCut bool) {
	w := &t.waits
	w.flush()
	w.settled = false
	if function == "" && !t.stat.asleep() {
		return
	}
	at := site{function: function}
	switch {
	case function == "":
		// Either it has just blocked, or wchan is hidden. In the second case there is no more to learn.
		at.flags = stateFlags(t.stat.state)
		w.settled = len(w.whole) == 0 && w.last == at && t.booked.asleep && t.sched == t.booked.sched
	case t.stat.asleep():
		if frames, same := s.readFrames(t, function); same {
			at.frames, at.flags = frames, stateFlags(t.stat.state)
			if w.whole == nil {
				w.whole = map[string]site{}
			}
			w.whole[function], w.settled = at, true
		}
	}
	w.last = at
	// Cuts are not random instants: at a phase's boundary, the workload is waiting for Lull.
	if !forCut || len(w.samples)+len(w.recent) == 0 {
		w.add(at, 1)
	}
}

// readFrames returns the stack of a wait in function, unless the thread has moved on.
func (s *source) readFrames(t *thread, function string) (frames string, same bool) {
	if s.kernel.stacks {
		text, _ := s.files.read(t.dir, &t.stackFile)
		if stack := parseStack(text); len(stack) > 0 {
			if leaf, _, _ := strings.Cut(stack[0], " "); leaf == function {
				return strings.Join(stack, "\n"), true
			}
		}
	}
	frames = function
	// Where tracing is restricted, wchan is readable and syscall is not.
	if text, err := s.files.read(t.dir, &t.syscallFile); err == nil {
		call, blocked := parseSyscall(text)
		if !blocked {
			return "", false
		}
		if call != "" {
			frames += "\n" + call
		}
	}
	return frames, s.readWchan(t) == function
}

func stateFlags(state byte) recording.Flags {
	switch state {
	case 'D':
		return recording.Uninterruptible
	case 'T', 't':
		return recording.Stopped
	}
	return 0
}

// A share is one site's part of a thread's blocked time.
type share struct {
	site
	duration time.Duration
	count    uint32
}

// split divides blocked time and a number of waits among the sites in
// proportion to their samples, exactly, and starts a new slice.
func (w *waits) split(blocked time.Duration, count uint64) []share {
	w.flush()
	if weights := w.weights(); len(weights) > 0 {
		w.recent = weights
	}
	clear(w.samples)
	if blocked <= 0 {
		return nil
	}
	if len(w.recent) == 0 {
		return []share{{duration: blocked, count: uint32(count)}}
	}
	left := 0
	for _, weight := range w.recent {
		left += weight
	}
	var shares []share
	for _, at := range slices.SortedFunc(maps.Keys(w.recent), compareSites) {
		part := float64(w.recent[at]) / float64(left)
		next := share{at, time.Duration(part * float64(blocked)), uint32(part * float64(count))}
		shares = append(shares, next)
		left, blocked, count = left-w.recent[at], blocked-next.duration, count-uint64(next.count)
	}
	return shares
}

// weights completes the samples that were cut short, and drops the nameless ones of a thread whose waits have names.
func (w *waits) weights() map[site]int {
	if len(w.samples) == 0 {
		return nil
	}
	weights := map[site]int{}
	for at, samples := range w.samples {
		if whole, known := w.whole[at.function]; known && at.frames == "" {
			at = whole
		}
		if at.function != "" || len(w.whole) == 0 {
			weights[at] += samples
		}
	}
	named := func(at site) bool { return at.function != "" }
	if slices.ContainsFunc(slices.Collect(maps.Keys(weights)), named) {
		maps.DeleteFunc(weights, func(at site, _ int) bool { return !named(at) })
	}
	return weights
}

func compareSites(a, b site) int {
	return cmp.Or(cmp.Compare(a.function, b.function), cmp.Compare(a.frames, b.frames), cmp.Compare(a.flags, b.flags))
}

func (s *source) stack(at site) recording.StackID {
	var frames []recording.FrameID
	for line := range strings.SplitSeq(cmp.Or(at.frames, at.function), "\n") {
		if function, module, _ := strings.Cut(line, " "); function != "" {
			frames = append(frames, s.builder.Frame(recording.Frame{Function: function, Module: module, Kernel: true}))
		}
	}
	return s.builder.Stack(frames)
}
