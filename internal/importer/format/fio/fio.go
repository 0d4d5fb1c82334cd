// Package fio reads fio's normal, JSON and terse output.
package fio

import (
	"cmp"
	"fmt"
	"slices"

	"lull/internal/importer/format"
	"lull/internal/importer/paste"
	"lull/internal/importer/result"
	"lull/internal/importer/scan"
	"lull/recording"
)

// Formats returns the readers of fio's three forms, for one input.
func Formats() []format.Format {
	last := &fioExecution{}
	return []format.Format{fioJSON{last}, &fioText{last: last}, fioTerse{last}}
}

var fioDirections = [...]string{"read", "write", "trim", "mixed"}

// fioOptions are the options of a job that are kept as settings.
var fioOptions = []string{"rw", "bs", "ioengine", "iodepth", "numjobs", "direct"}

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

	form    fioForm
	bare    bool    // the job's first line was not pasted
	pid     string  // "" if it is not printed
	printed float64 // when, in seconds since 1970; 0 if that is not known
}

func (j *fioJob) seconds() float64 {
	var longest float64
	for _, flow := range j.flows {
		longest = max(longest, flow.seconds)
	}
	return longest
}

// A fioFlow is a job's I/O in one direction.
type fioFlow struct {
	rate, iops, seconds float64
	meanLatency         float64 // of completion, in seconds
	latency             []recording.Percentile
}

// add adds the jobs of one execution of fio. Clones ran side by side, so they add up and are not repeats.
func (e *fioExecution) add(jobs []*fioJob, doc *result.Document) {
	if i := slices.IndexFunc(jobs, func(j *fioJob) bool { return j.name == fioAllClients }); i >= 0 &&
		scan.All(jobs, func(j *fioJob) bool { return j.group == jobs[0].group || j.name == fioAllClients }) {
		total := jobs[i]
		total.options, total.threads = jobs[0].options, max(total.threads, float64(len(jobs)-1))
		jobs = []*fioJob{total}
	}
	type key struct {
		name  string
		group int
	}
	var merged []*fioJob
	clones, inGroup := map[key]*fioJob{}, map[int]int{}
	for _, job := range jobs {
		if first := clones[key{job.name, job.group}]; first != nil {
			first.absorb(job)
		} else if job.name != fioAllClients || len(jobs) == 1 {
			clones[key{job.name, job.group}] = job
			inGroup[job.group]++
			merged = append(merged, job)
		}
	}
	if len(merged) == 0 || !e.makeWay(merged, doc) {
		return
	}
	start := len(doc.Measurements)
	for _, job := range merged {
		job.measure(inGroup[job.group] > 1, doc)
	}
	*e = fioExecution{merged, start, len(doc.Measurements)}
}

func (j *fioJob) absorb(clone *fioJob) {
	threads := j.threads + clone.threads
	j.user = (j.user*j.threads + clone.user*clone.threads) / threads
	j.system = (j.system*j.threads + clone.system*clone.threads) / threads
	j.threads, j.errno = threads, cmp.Or(j.errno, clone.errno)
	for i, b := range clone.flows {
		a := j.flows[i]
		if seconds := max(a.seconds, b.seconds); seconds > 0 {
			aOps, bOps := a.iops*a.seconds, b.iops*b.seconds
			j.flows[i] = fioFlow{ // percentiles cannot be added
				rate: (a.rate*a.seconds + b.rate*b.seconds) / seconds, iops: (aOps + bOps) / seconds, seconds: seconds,
				meanLatency: (a.meanLatency*aOps + b.meanLatency*bOps) / max(aOps+bOps, 1),
			}
		}
	}
}

func (j *fioJob) measure(hasCompany bool, doc *result.Document) {
	j.name = cmp.Or(j.name, "fio")
	var made []*result.Measurement
	for i, flow := range j.flows {
		if flow.rate <= 0 || flow.seconds <= 0 {
			continue
		}
		m := doc.Measure("fio", paste.Printable(j.name)+" "+fioDirections[i])
		m.AtRate(scan.Tidy(flow.rate*flow.seconds), recording.UnitBytes, flow.rate)
		m.Latency = flow.latency
		if flow.iops > 0 {
			m.Fact("iops", flow.iops)
		}
		if flow.meanLatency > 0 {
			m.Fact("clat_mean_seconds", scan.Tidy(flow.meanLatency))
		}
		if j.hasCPU {
			m.Usage = &recording.Usage{User: result.Duration(m.Seconds * j.user / 100), System: result.Duration(m.Seconds * j.system / 100)}
		}
		made = append(made, m)
	}
	if made == nil {
		m := doc.Measure("fio", paste.Printable(j.name))
		m.Unmeasured = "the output shows no data moved"
		made = append(made, m)
	}
	for _, m := range made {
		j.describe(m)
		if len(made) > 1 {
			m.Note("A fio job's reads and writes ran at the same time. Each direction is shown with the whole job's time and CPU time.")
		}
		if hasCompany {
			m.Note("The jobs of one fio group ran at the same time, though they are listed one after another.")
		}
	}
}

func (j *fioJob) describe(m *result.Measurement) {
	m.Set("fio version", j.version)
	for _, name := range fioOptions {
		m.Set(name, j.options[name])
		var detail string
		if value := j.options[name]; value != "" {
			detail = name + "=" + paste.Printable(value)
		}
		m.Details = append(m.Details, detail)
	}
	m.Details = append(m.Details, fmt.Sprintf("group %d", j.group))
	if j.threads > 1 {
		m.Fact("jobs", j.threads)
		m.Note("Where fio ran several copies of a job, the rate is their sum and the CPU time is that of an average copy.")
	}
	if j.errno != 0 {
		m.Fact("error", float64(j.errno))
		m.Note(fmt.Sprintf("The fio job %q ended with error %d, so it may not have done all its work.", j.name, j.errno))
	}
}

// addPercentile skips the unused slots that fio prints as percentile 0.
func (f *fioFlow) addPercentile(percent, seconds float64) {
	if percent > 0 && percent <= 100 && seconds >= 0 && len(f.latency) < result.MaxRemarks {
		f.latency = append(f.latency, recording.Percentile{Percent: percent, Value: result.Duration(seconds)})
	}
}
