//go:build linux

package watch

import (
	"cmp"
	"math"
	"time"

	"lull/analyze"
	"lull/internal/counter"
	"lull/internal/daemon/detect"
	"lull/recording"
)

// forgetRole is how long a target that moves bytes in earnest must have had no requests, before its bytes are its work again.
const forgetRole = time.Minute

// work decides what a target's throughput is counted in: what its work_command prints, else requests, else bytes.
type work struct {
	polled *counter.Command
	// declared has the polled work of the step's slices, by their ends. unknown is true if one lacks it, and why says why.
	declared map[time.Duration]uint64
	fraction float64
	unknown  bool
	why      error

	role        string
	lastRequest time.Time
}

func newWork(command string) *work {
	w := &work{declared: map[time.Duration]uint64{}}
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

func (w *work) take(slice *recording.Slice) {
	if w.polled == nil {
		return
	}
	rate, known, err := w.polled.Latest()
	whole, fraction := math.Modf(w.fraction + rate*slice.Length().Seconds())
	w.declared[slice.End], w.fraction, w.unknown, w.why = uint64(whole), fraction, w.unknown || !known, cmp.Or(err, w.why)
}

// declare writes the polled work into a window that has its own series.
func (w *work) declare(window *recording.Run) {
	if w.polled == nil || w.unknown {
		return
	}
	series := recording.SeriesID(len(window.Series))
	window.Series = append(window.Series, recording.Series{Name: recording.DeclaredWork, Of: recording.UnitOps})
	for i := range window.Slices {
		if slice := &window.Slices[i]; w.declared[slice.End] > 0 {
			slice.Counts = append(slice.Counts, recording.Count{Series: series, Value: w.declared[slice.End]})
		}
	}
}

// measure ends a step, and puts a sample that is in bytes into the target's own measure. It is not known if the command failed.
func (w *work) measure(s *detect.Sample, window *recording.Run, report *analyze.Report, leastBytes float64) (known bool, why error) {
	if report.Requests != nil {
		w.role = report.Requests.Role
	}
	var finished float64
	if w.role != "" {
		s.Requests, finished = requestsOf(window, report, w.role)
	}
	if report.Requests != nil || s.Bytes < leastBytes {
		w.lastRequest = s.To
	} else if s.To.Sub(w.lastRequest) > forgetRole {
		w.role, s.Requests = "", detect.Requests{}
	}
	wall := s.To.Sub(s.From).Seconds()
	switch {
	case w.polled != nil:
		s.Unit, s.Rate = recording.UnitOps, 0
		for _, amount := range w.declared {
			s.Rate += float64(amount) / wall
		}
	case w.role != "":
		s.Unit, s.Rate = recording.UnitRequests, finished/wall
	}
	known, why = !w.unknown, w.why
	clear(w.declared)
	w.unknown, w.why = false, nil
	return known, why
}

// requestsOf takes a step's figures from its report. Where requests were too few to be the report's work, it has those that finished.
func requestsOf(window *recording.Run, report *analyze.Report, role string) (_ detect.Requests, finished float64) {
	figures := detect.Requests{Counted: true}
	if r := report.Requests; r != nil {
		figures.Mean, figures.Waiting, figures.Dormant = r.Mean, r.Waiting, r.Dormant
		if r.Count > 0 {
			figures.Tail = report.Latencies[0].P99
		}
		return figures, r.Count
	}
	var latency time.Duration
	for _, slice := range window.Slices {
		for _, total := range slice.RequestTotals {
			if total.Client == (role == "client") && !window.Threads[total.Thread].Outside {
				finished, latency = finished+float64(total.Count), latency+total.Latency
			}
		}
	}
	figures.Mean = latency.Seconds() / max(finished, 1)
	return figures, finished
}
