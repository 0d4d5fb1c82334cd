// Package fio reads fio's normal, JSON and terse output.
package fio

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"lull/internal/fact"
	"lull/internal/importer/paste"
	"lull/internal/importer/result"
	"lull/internal/importer/scan"
	"lull/recording"
)

var fioDirections = [...]string{"read", "write", "trim", "mixed"}

const mixed = len(fioDirections) - 1

// fioOptions are the options of a job that are kept as settings.
var fioOptions = []string{"rw", "bs", "ioengine", "iodepth", "numjobs", "direct"}

// flushOptions say whether a job waited for its writes, and paceOptions whether it paused.
var (
	flushOptions = []string{"sync", "fsync", "fdatasync", "end_fsync", "fsync_on_close", "buffered"}
	paceOptions  = []string{"rate", "rate_iops", "thinktime"}
)

// fioAllClients is the entry in which a client sums up its servers' jobs.
const fioAllClients = "All clients"

// A fioJob is one entry of fio's output, in whichever form.
type fioJob struct {
	name, version string
	group, errno  int
	threads       float64
	options       map[string]string
	hasCPU        bool
	user, system  float64 // percentages, averaged over the threads
	flows         [len(fioDirections)]fioFlow
	syncs         fioSyncs

	form    fioForm
	bare    bool    // the job's first line was not pasted
	pid     string  // "" if it is not printed
	printed float64 // when, in seconds since 1970; 0 if that is not known
}

func (j *fioJob) seconds() float64 {
	return slices.Max(result.Map(j.flows[:], func(f fioFlow) float64 { return f.seconds }))
}

// A fioFlow is a job's I/O in one direction.
type fioFlow struct {
	rate, iops, seconds float64
	meanLatency         float64 // of completion, in seconds
	totalLatency        float64 // with submission
	spread              float64 // as fact.Spread
	latency             []recording.Percentile
}

// setSpread keeps a rate that never varied apart from one whose spread is unknown.
func (f *fioFlow) setSpread(deviation, mean float64) {
	const least, fewestSeconds = 1e-6, 5
	if mean > 0 && f.seconds >= fewestSeconds {
		f.spread = max(deviation/mean, least)
	}
}

// add adds the jobs of one execution of fio. Clones ran side by side, so they add up and are not repeats.
func (e *Execution) add(jobs []*fioJob, doc *result.Document) {
	if i := slices.IndexFunc(jobs, func(j *fioJob) bool { return j.name == fioAllClients }); i >= 0 &&
		scan.All(jobs, func(j *fioJob) bool { return j.group == jobs[0].group || j.name == fioAllClients }) {
		total := jobs[i]
		total.options, total.threads = jobs[0].options, max(total.threads, float64(len(jobs)-1))
		jobs = []*fioJob{total}
	}
	var merged []*fioJob
	for _, clones := range result.GroupBy(jobs, func(j *fioJob) string { return fmt.Sprint(j.group, " ", j.name) }) {
		for _, clone := range clones[1:] {
			clones[0].absorb(clone)
		}
		if clones[0].name != fioAllClients || len(jobs) == 1 {
			merged = append(merged, clones[0])
		}
	}
	if len(merged) == 0 || !e.makeWay(merged, doc) {
		return
	}
	start := len(doc.Measurements)
	for i, job := range merged {
		job.measure(i > 0 && merged[i-1].group == job.group, doc)
	}
	*e = Execution{jobs: merged, start: start, end: len(doc.Measurements)}
}

func (j *fioJob) absorb(clone *fioJob) {
	threads := j.threads + clone.threads
	j.user = (j.user*j.threads + clone.user*clone.threads) / threads
	j.system = (j.system*j.threads + clone.system*clone.threads) / threads
	j.threads, j.errno = threads, cmp.Or(j.errno, clone.errno)
	if count := j.syncs.count + clone.syncs.count; count > 0 {
		j.syncs = fioSyncs{count: count, mean: (j.syncs.mean*j.syncs.count + clone.syncs.mean*clone.syncs.count) / count}
	}
	for i, b := range clone.flows {
		a := j.flows[i]
		if seconds := max(a.seconds, b.seconds); seconds > 0 {
			aOps, bOps := a.iops*a.seconds, b.iops*b.seconds
			j.flows[i] = fioFlow{ // percentiles cannot be added
				rate: (a.rate*a.seconds + b.rate*b.seconds) / seconds, iops: (aOps + bOps) / seconds, seconds: seconds,
				meanLatency:  (a.meanLatency*aOps + b.meanLatency*bOps) / max(aOps+bOps, 1),
				totalLatency: (a.totalLatency*aOps + b.totalLatency*bOps) / max(aOps+bOps, 1),
			}
		}
	}
}

// measure adds a job's directions. Joins says that it ran beside the job before it.
func (j *fioJob) measure(joins bool, doc *result.Document) {
	if slices.ContainsFunc(j.flows[:mixed], func(f fioFlow) bool { return f.rate > 0 }) {
		j.flows[mixed] = fioFlow{} // their total, under unified_rw_reporting=both
	}
	j.name = cmp.Or(j.name, "fio")
	var first *result.Measurement
	for i, flow := range j.flows {
		if flow.rate <= 0 || flow.seconds <= 0 {
			continue
		}
		m := j.describe(j.name+" "+fioDirections[i], doc)
		m.AtRate(scan.Tidy(flow.rate*flow.seconds), recording.UnitBytes, flow.rate)
		m.Latency = flow.latency
		j.addFacts(m, i)
		// Lines that were cut from their jobs may be of two executions.
		if m.Concurrent = joins || first != nil && (!j.bare || math.Abs(first.Seconds-m.Seconds) < 0.01*m.Seconds); m.Concurrent {
			m.Note("A fio job's reads and writes, and the jobs of one group, ran at the same time. Each is shown with its job's whole time and CPU time.")
		}
		if first = cmp.Or(first, m); j.hasCPU {
			m.Usage = &recording.Usage{User: result.Duration(m.Seconds * j.user / 100), System: result.Duration(m.Seconds * j.system / 100)}
		}
	}
	if first == nil {
		j.describe(j.name, doc).Unmeasured = "the output shows no data moved"
	}
}

func (j *fioJob) describe(name string, doc *result.Document) *result.Measurement {
	m := doc.Measure("fio", paste.Printable(name))
	m.Set("fio version", j.version)
	for _, name := range fioOptions {
		m.Set(name, j.options[name])
		m.Details = append(m.Details, result.Detail(name+"=", paste.Printable(j.options[name]), ""))
	}
	m.Details = append(m.Details, fmt.Sprintf("group %d", j.group))
	if j.threads > 1 {
		m.Fact(fact.Jobs, j.threads)
		m.Note("Where fio ran several copies of a job, the rate is their sum and the CPU time is that of an average copy.")
	}
	if j.errno != 0 {
		m.Fact("error", float64(j.errno))
		m.Note(fmt.Sprintf("The fio job %q ended with error %d, so it may not have done all its work.", j.name, j.errno))
	}
	return m
}

// addPercentile skips the unused slots that fio prints as percentile 0.
func (f *fioFlow) addPercentile(percent, seconds float64) {
	if percent > 0 && percent <= 100 && seconds >= 0 && len(f.latency) < result.MaxRemarks {
		f.latency = append(f.latency, recording.Percentile{Percent: percent, Value: result.Duration(seconds)})
	}
}
