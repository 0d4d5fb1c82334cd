//go:build linux

package watch

import (
	"math"
	"time"

	"lull/analyze"
	"lull/internal/counter"
	"lull/internal/daemon/detect"
	"lull/internal/live"
	"lull/recording"
)

const (
	// forgetRole is how long a target that moves bytes in earnest must have had no requests for its work, before its bytes are that again.
	forgetRole = time.Minute
	// The analysis is asked for a target's role again after askEvery, or when its requests have grown or shrunk by askFactor against its bytes.
	askEvery, askFactor = 10 * time.Minute, 4
)

// work decides what a target's throughput is counted in: what its work_command prints, else requests, else bytes.
type work struct {
	polled *counter.Command
	// fraction is what the slices' whole numbers have left of the polled work. The recorder alone uses it.
	fraction float64

	// role is "server", "client" or "". doubted is since when the analysis has found none.
	role    string
	doubted time.Time
	// asked is when it was last asked, and mix the requests at each end for a byte then.
	asked time.Time
	mix   [2]float64
}

func newWork(command string) *work {
	w := &work{}
	if command != "" {
		w.polled = counter.Poll(command)
	}
	return w
}

func (w *work) stop() {
	if w.polled != nil {
		w.polled.Stop()
	}
}

// poll adds a slice's polled work to its counts.
func (w *work) poll(target string, length time.Duration, counts map[recording.Series]uint64) {
	if w.polled == nil {
		return
	}
	if rate, known, _ := w.polled.Latest(); known {
		var whole float64
		whole, w.fraction = math.Modf(w.fraction + rate*length.Seconds())
		counts[recording.Series{Name: live.WorkDone, Of: target}], counts[recording.Series{Name: live.WorkKnown, Of: target}] = uint64(whole), uint64(length)
	}
}

// findRole leaves it to the analysis whether requests are the target's work, but asks seldom.
func (w *work) findRole(s *detect.Sample, now *figures, leastBytes float64, explain func() *analyze.Report) {
	bytes := max(s.Bytes, leastBytes) * now.seconds
	mix := [2]float64{(now.Served.Count + now.Served.Unanswered) / bytes, (now.Called.Count + now.Called.Unanswered) / bytes}
	apart := func(end int) bool { return max(mix[end], w.mix[end]) > askFactor*min(mix[end], w.mix[end]) }
	found := w.doubted.IsZero() && w.role != ""
	if mix == [2]float64{} {
		found = false
	} else if apart(0) || apart(1) || s.To.Sub(w.asked).Abs() > askEvery || !found && w.role != "" {
		requests := explain().Requests
		if w.asked, w.mix, found = s.To, mix, requests != nil; found {
			w.role = requests.Role
		}
	}
	switch {
	case found || s.Bytes < leastBytes:
		w.doubted = time.Time{}
	case w.doubted.IsZero():
		w.doubted = s.To
	case s.To.Sub(w.doubted) > forgetRole && w.role != "":
		w.role, w.mix = "", [2]float64{}
	}
}

// measure puts a sample that is in bytes into the target's own measure. It is not known if the command failed.
func (w *work) measure(s *detect.Sample, now *figures, subject live.Subject, window *recording.Run) (known bool, why error) {
	if w.role != "" {
		r := map[string]*live.Requests{"server": &now.Served, "client": &now.Called}[w.role]
		s.Requests = detect.Requests{Counted: true, Mean: r.Mean(), Tail: r.Latencies.Quantile(0.99).Seconds(), Unanswered: r.Unanswered}
		s.Unit, s.Rate = recording.UnitRequests, r.Count/now.seconds
	}
	if w.polled == nil {
		return true, nil
	}
	ops, known := subject.Work(window)
	s.Unit, s.Rate = recording.UnitOps, ops/now.seconds
	_, _, why = w.polled.Latest()
	return known, why
}
