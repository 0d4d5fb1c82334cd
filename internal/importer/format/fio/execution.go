package fio

import (
	"math"
	"slices"

	"lull/internal/importer/result"
)

// A fioForm is one of fio's output formats. The more precise come later.
type fioForm int

const (
	fioFormText fioForm = iota
	fioFormTerse
	fioFormJSON
)

// An Execution is the jobs last added, and the range of their measurements.
// fio may report one execution several times, which must not count as repeats:
// in each of several formats, or as running totals under --status-interval.
type Execution struct {
	jobs       []*fioJob
	start, end int
	disks      int
}

// makeWay drops the execution's measurements if jobs report it better, and reports whether to add them.
func (e *Execution) makeWay(jobs []*fioJob, doc *result.Document) bool {
	if len(e.jobs) == 0 || e.end != len(doc.Measurements) {
		return true
	}
	for i, job := range jobs[:min(len(jobs), len(e.jobs))] {
		switch earlier := e.jobs[i]; {
		case job.name != earlier.name:
			return true
		case job.form < earlier.form && job.hasFiguresOf(earlier):
			return false
		case job.form > earlier.form && job.hasFiguresOf(earlier), job.continues(earlier):
			doc.Measurements = doc.Measurements[:e.start]
			return true
		}
	}
	return true
}

func (j *fioJob) hasFiguresOf(other *fioJob) bool {
	const rounding = 0.01 // of the text's three digits
	for i, flow := range j.flows {
		if flow.seconds != other.flows[i].seconds || math.Abs(flow.rate-other.flows[i].rate) > rounding*flow.rate {
			return false
		}
	}
	return j.seconds() > 0
}

// continues reports whether a job is a later report of one that had not ended, or had ended while others went on.
func (j *fioJob) continues(earlier *fioJob) bool {
	const shortestInterval = 0.5
	if j.printed == 0 || j.form != earlier.form || j.pid != earlier.pid || earlier.seconds() < shortestInterval {
		return false
	}
	slack := shortestInterval / 2
	if j.form == fioFormText { // which has whole seconds
		slack++
	}
	sameStart := math.Abs(j.printed-j.seconds()-(earlier.printed-earlier.seconds())) <= slack
	means := func(j *fioJob) []float64 {
		return result.Map(j.flows[:], func(f fioFlow) float64 { return f.meanLatency })
	}
	// Two executions never agree in all the digits of a mean latency.
	unchanged := j.hasFiguresOf(earlier) && slices.Max(means(j)) > 0 && slices.Equal(means(j), means(earlier))
	return sameStart && j.seconds() > earlier.seconds() || unchanged
}
