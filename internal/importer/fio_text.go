package importer

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"
)

// fioText reads fio's normal output, 2.x and 3.x.
type fioText struct {
	version string
	options map[string]map[string]string // by job
	jobs    []*fioJob
	pids    map[string]bool
	flow    *fioFlow
	// percentileUnit is in seconds; 0 outside a list of completion latencies.
	percentileUnit float64
	summed         bool // the jobs were added, so a summary would count them twice
	// around is the document's state at the first job, since the jobs are added later.
	around surroundings
}

var (
	fioVersion    = regexp.MustCompile(`^fio[- ]\d\.\d\S*$`)
	fioDefinition = regexp.MustCompile(`^(.+?): \(g=\d+\): (rw=.*)`)
	fioOption     = regexp.MustCompile(`(\w+)=(?:\(R\) )?([^\s,/]+)`)
	fioJobLine    = regexp.MustCompile(`^(?:.*\])?(.+?): \(groupid=(\d+), jobs=(\d+)\): err= ?(\d+)(?:.*pid=(\d+)(?:: (.*))?)?`)
	fioFlowStart  = regexp.MustCompile(`^(.*?)\b(read|write|trim|mixed) ?: (?:IOPS|io)=`)
	fioLatency    = regexp.MustCompile(`^clat \((\w+)\):.* avg= ?(` + decimal + `)`)
	fioListStart  = regexp.MustCompile(`^(\w+) percentiles \((\w+)\)`)
	fioPercentile = regexp.MustCompile(`(` + decimal + `)th=\[ ?(\d+)\]`)
	fioCPU        = regexp.MustCompile(`^cpu : usr=(` + decimal + `)%, sys=(` + decimal + `)%`)
	fioOther      = regexp.MustCompile(`^(?:(?:[sc]?lat|bw|iops) ?(?:\([^)]*\))? ?:|IO depths|(?:submit|complete|issued(?: \S+)?|latency) ?:|Jobs: \d|fsync/|sync \()`)
)

func (f *fioText) read(in *lines, doc *document) (bool, error) {
	if len(in.text) > maxRowBytes || !strings.Contains(in.text, "=") && !strings.Contains(in.text, "fio") && f.jobs == nil {
		return false, nil
	}
	line := squeeze(in.text)
	if fioVersion.MatchString(line) {
		f.flush(doc)
		f.version = line
	} else if m := fioDefinition.FindStringSubmatch(line); m != nil {
		f.flush(doc)
		f.define(m[1], m[2])
	} else if m := fioJobLine.FindStringSubmatch(line); m != nil {
		if f.pids[m[5]] || doc.command.serial != f.around.command.serial || doc.heading != f.around.heading {
			f.flush(doc)
		}
		job := f.start(m[1], doc)
		job.group, job.threads, job.errno = int(number(m[2])), max(number(m[3]), 1), int(number(m[4]))
		f.pids[m[5]] = m[5] != ""
		if printed, err := time.Parse("Mon Jan 2 15:04:05 2006", m[6]); err == nil {
			job.pid, job.printed = m[5], float64(printed.Unix())
		}
	} else if m := fioFlowStart.FindStringSubmatch(line); m != nil {
		f.readFlow(m[1], slices.Index(fioDirections[:], m[2]), in, doc)
	} else if m := fioSummary.FindStringSubmatch(line); m != nil {
		f.readSummary(m[1], in, doc)
	} else {
		return f.jobs != nil && f.readDetail(line), nil
	}
	if len(f.jobs)+len(f.options) > maxJSONJobs {
		return false, tooLarge(maxJSONJobs, "jobs in one execution of fio")
	}
	return true, nil
}

func (f *fioText) define(job, text string) {
	if f.options == nil {
		f.options = map[string]map[string]string{}
	}
	options := map[string]string{}
	for _, m := range fioOption.FindAllStringSubmatch(text, -1) {
		if low, high, _ := strings.Cut(m[2], "-"); low == high {
			m[2] = low
		}
		options[m[1]] = m[2]
	}
	f.options[job] = options
}

func (f *fioText) start(name string, doc *document) *fioJob {
	if f.jobs == nil {
		f.around, f.pids = doc.surroundings, map[string]bool{}
	}
	job := &fioJob{name: name, version: f.version, options: f.options[name], threads: 1}
	f.jobs, f.flow = append(f.jobs, job), nil
	return job
}

// readFlow reads a direction's first line. People paste these without the
// job's first, and then each is a result of its own, named by the words before it.
func (f *fioText) readFlow(caption string, direction int, in *lines, doc *document) {
	flow, ok := parseFioFlow(in.text)
	if !ok {
		flow, ok = parseFioFlow(in.text + " " + in.peek())
		if !ok || fioFlowStart.MatchString(squeeze(in.peek())) {
			doc.leaveOut(in.number, "this line of fio's is cut short: it needs the rate, the IOPS and the run time")
			f.flow = nil
			return
		}
		in.next()
	}
	name := cmp.Or(strings.Trim(caption, " \t#/*|:-()[]`"), "fio")
	if n := len(f.jobs); n == 0 || f.jobs[n-1].flows[direction].seconds > 0 || f.jobs[n-1].hasCPU || doc.heading != f.around.heading ||
		f.jobs[n-1].bare && f.jobs[n-1].name != name {
		f.flush(doc)
		f.start(name, doc).bare = true
	}
	f.flow, f.percentileUnit = &f.jobs[len(f.jobs)-1].flows[direction], 0
	*f.flow = flow
}

func (f *fioText) readDetail(line string) bool {
	if m := fioCPU.FindStringSubmatch(line); m != nil {
		job := f.jobs[len(f.jobs)-1]
		job.hasCPU, job.user, job.system, f.flow = true, number(m[1]), number(m[2]), nil
	} else if m := fioLatency.FindStringSubmatch(line); m != nil && f.flow != nil {
		f.flow.meanLatency = number(m[2]) * secondsIn[m[1]]
	} else if m := fioListStart.FindStringSubmatch(line); m != nil {
		if f.percentileUnit = 0; f.flow != nil && f.flow.latency == nil && (m[1] == "clat" || m[1] == "lat") {
			f.percentileUnit = secondsIn[m[2]]
		}
	} else if list := fioPercentile.FindAllStringSubmatch(line, -1); list != nil {
		for _, m := range list {
			if f.percentileUnit > 0 && f.flow != nil {
				f.flow.addPercentile(number(m[1]), number(m[2])*f.percentileUnit)
			}
		}
	} else {
		return fioOther.MatchString(line)
	}
	return true
}

// readSummary uses a group's totals only where the jobs' own lines were not pasted.
func (f *fioText) readSummary(direction string, in *lines, doc *document) {
	if f.flush(doc); f.summed && doc.last("fio") != nil && doc.heading == f.around.heading {
		return
	}
	f.summed = false
	flow := parseFioSummary(in.text)
	if next := squeeze(in.peek()); flow.seconds == 0 && !fioSummary.MatchString(next) {
		flow = parseFioSummary(in.text + " " + next) // wrapped
	}
	if flow.seconds == 0 {
		flow.seconds = 1
		doc.warn(in.number, "fio's summary lacks its run time, so a nominal second is used")
	}
	job := &fioJob{name: "fio", version: f.version, threads: 1}
	job.flows[slices.Index(fioDirections[:], strings.ToLower(direction))] = flow
	addFioJobs([]*fioJob{job}, doc)
}

func (f *fioText) flush(doc *document) {
	if f.jobs == nil {
		return
	}
	now := doc.surroundings
	doc.surroundings = f.around
	addFioJobs(f.jobs, doc)
	doc.surroundings = now
	f.summed = slices.ContainsFunc(f.jobs, func(j *fioJob) bool { return j.seconds() > 0 })
	f.jobs, f.flow, f.pids = nil, nil, nil
}

func (f *fioText) finish(doc *document) error {
	f.flush(doc)
	return nil
}
