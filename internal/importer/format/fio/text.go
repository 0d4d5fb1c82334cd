package fio

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"lull/internal/importer/paste"
	"lull/internal/importer/result"
	"lull/internal/importer/scan"
)

// Text reads fio's normal output, 2.x and 3.x.
type Text struct {
	Last    *Execution
	version string
	options map[string]map[string]string // by job
	jobs    []*fioJob
	pids    map[string]bool
	flow    *fioFlow
	// percentileUnit is in seconds; 0 outside a list of completion latencies.
	percentileUnit float64
	listsSyncs     bool
	summaryLine    int  // of the last group total that was used
	summed         bool // the jobs were added, so a summary would count them twice
	// around is the document's state at the first job, since the jobs are added later.
	around paste.Context
}

var (
	fioVersion    = regexp.MustCompile(`^fio[- ]\d\.\d\S*$`)
	fioDefinition = regexp.MustCompile(`^(.+?): \(g=\d+\): (rw=.*)`)
	fioOption     = regexp.MustCompile(`(\w+)=(?:\(R\) )?([^\s,/]+)`)
	fioJobLine    = regexp.MustCompile(`^(?:.*\])?(.+?): \(groupid=(\d+), jobs=(\d+)\): err= ?(\d+)(?:.*pid=(\d+)(?:: (.*))?)?`)
	fioFlowStart  = regexp.MustCompile(`^(.*?)\b(read|write|trim|mixed) ?: (?:IOPS|io)=`)
)

func (f *Text) Read(in *paste.Lines, doc *result.Document) bool {
	if f.jobs == nil && !mayBeFios(in.Text) {
		return false
	}
	line := scan.Squeeze(in.Text)
	if fioVersion.MatchString(line) {
		f.Finish(doc)
		f.version = line
	} else if m := fioDefinition.FindStringSubmatch(line); m != nil {
		f.Finish(doc)
		f.define(m[1], m[2])
	} else if m := fioJobLine.FindStringSubmatch(line); m != nil {
		if f.pids[m[5]] || doc.Command.Serial != f.around.Command.Serial || doc.Passages != f.around.Passages {
			f.Finish(doc)
		}
		job := f.start(m[1], doc)
		job.group, job.threads, job.errno = int(scan.Number(m[2])), max(scan.Number(m[3]), 1), int(scan.Number(m[4]))
		f.pids[m[5]] = m[5] != ""
		if printed, err := time.Parse("Mon Jan 2 15:04:05 2006", m[6]); err == nil {
			job.pid, job.printed = m[5], float64(printed.Unix())
		}
	} else if m := fioFlowStart.FindStringSubmatch(line); m != nil {
		f.readFlow(m[1], slices.Index(fioDirections[:], m[2]), in, doc)
	} else if m := fioSummary.FindStringSubmatch(line); m != nil {
		f.readSummary(m[1], in, doc)
	} else if m := fioDiskLine.FindStringSubmatch(line); m != nil {
		f.readDisk(m, doc)
	} else {
		return f.jobs != nil && f.readDetail(line) || fioMessage.MatchString(line)
	}
	if len(f.jobs)+len(f.options) > MaxJSONJobs {
		return doc.Fail(paste.TooLarge(MaxJSONJobs, "jobs in one execution of fio"))
	}
	return true
}

func mayBeFios(line string) bool {
	return strings.Contains(line, "=") || strings.Contains(line, "fio") || strings.Contains(line, "Starting ") || strings.Contains(line, "Laying out")
}

func (f *Text) define(job, text string) {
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

func (f *Text) start(name string, doc *result.Document) *fioJob {
	if f.jobs == nil {
		f.around, f.pids = doc.Context, map[string]bool{}
	}
	job := &fioJob{name: name, version: f.version, options: f.options[name], threads: 1}
	f.jobs, f.flow = append(f.jobs, job), nil
	return job
}

// readFlow reads a direction's first line. People paste these without the
// job's first, and then each is a result of its own, named by the words before it.
func (f *Text) readFlow(caption string, direction int, in *paste.Lines, doc *result.Document) {
	if n := len(f.jobs); direction == mixed && n > 0 && !f.jobs[n-1].bare && f.jobs[n-1].seconds() > 0 && !f.jobs[n-1].hasCPU {
		f.flow = nil // the total of the directions above it
		return
	}
	flow, ok := parseFioFlow(in.Text)
	if !ok {
		flow, ok = parseFioFlow(in.Text + " " + in.Peek())
		if !ok || fioFlowStart.MatchString(scan.Squeeze(in.Peek())) {
			doc.LeaveOut(in.Number, "this line of fio's is cut short: it needs the rate, the IOPS and the run time")
			f.flow = nil
			return
		}
		in.Next()
	}
	name := cmp.Or(strings.Trim(caption, " \t#/*|:-()[]`"), "fio")
	if n := len(f.jobs); n == 0 || f.jobs[n-1].flows[direction].seconds > 0 || f.jobs[n-1].hasCPU || doc.Passages != f.around.Passages ||
		f.jobs[n-1].bare && f.jobs[n-1].name != name {
		f.Finish(doc)
		f.start(name, doc).bare = true
	}
	f.flow, f.percentileUnit = &f.jobs[len(f.jobs)-1].flows[direction], 0
	*f.flow = flow
}

// readSummary uses a group's totals only where the jobs' own lines were not pasted.
func (f *Text) readSummary(direction string, in *paste.Lines, doc *result.Document) {
	if f.Finish(doc); f.summed && doc.Last("fio") != nil && doc.Passages == f.around.Passages {
		return
	}
	f.summed = false
	sameGroup := f.summaryLine > 0 && f.summaryLine == in.Number-1
	if sameGroup && direction == "MIXED" {
		return
	}
	flow := parseFioSummary(in.Text)
	if next := scan.Squeeze(in.Peek()); flow.seconds == 0 && !fioSummary.MatchString(next) {
		flow = parseFioSummary(in.Text + " " + next) // wrapped
	}
	if flow.seconds == 0 {
		flow.seconds = 1
		doc.Warn(in.Number, "fio's summary lacks its run time, so a nominal second is used")
	}
	job := &fioJob{name: "fio", version: f.version, threads: 1}
	job.flows[slices.Index(fioDirections[:], strings.ToLower(direction))] = flow
	f.Last.add([]*fioJob{job}, doc)
	if m := doc.Last("fio"); m != nil {
		m.Concurrent, f.summaryLine = sameGroup, in.Number
	}
}

// Finish adds the jobs that were read.
func (f *Text) Finish(doc *result.Document) {
	if f.jobs == nil {
		return
	}
	now := doc.Context
	doc.Context = f.around
	f.Last.add(f.jobs, doc)
	doc.Context = now
	f.summed = slices.ContainsFunc(f.jobs, func(j *fioJob) bool { return j.seconds() > 0 })
	f.jobs, f.flow, f.pids = nil, nil, nil
}
