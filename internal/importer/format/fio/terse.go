package fio

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"lull/internal/importer/paste"
	"lull/internal/importer/result"
	"lull/internal/importer/scan"
)

// Terse reads fio's terse output, versions 2 to 5.
type Terse struct{ Last *Execution }

var fioTerseStart = regexp.MustCompile(`^\s*(?:2|[3-9];fio-[^;]*);[^;]*;\d+;\d+;\d+;\d+;`)

// The lengths of one direction's fields, and where its parts begin.
const (
	terseOldFlow     = 20 // before fio printed IOPS and percentiles
	terseFlow        = 41
	terseV5Flow      = 47
	terseMeanLatency = 10
	tersePercentiles = 12
	// terseDisks is where the disks' figures begin, counted from the CPU's.
	terseDisks = 34
)

func (f Terse) Read(in *paste.Lines, doc *result.Document) bool {
	if !strings.Contains(in.Text, ";") || !fioTerseStart.MatchString(in.Text) {
		return false
	}
	// Nothing marks the end of an execution, but all its lines end in the same figures for the disks.
	var jobs []*fioJob
	var lastDisks string
	for {
		job, disks, err := readTerseLine(in)
		if err != nil {
			f.Last.add(jobs, doc)
			doc.LeaveOut(in.Number, "%w", err)
			return true
		}
		if disks != lastDisks || disks == "" && slices.ContainsFunc(jobs, func(j *fioJob) bool { return j.name == job.name && j.group == job.group }) {
			if disks == lastDisks {
				doc.Warn(in.Number, "job %q comes again and is read as a repeat; if numjobs made the copies, run fio with --group_reporting", job.name)
			}
			f.Last.add(jobs, doc)
			jobs = nil
		}
		jobs, lastDisks = append(jobs, job), disks
		if !fioTerseStart.MatchString(in.Peek()) || len(jobs) >= MaxJSONJobs {
			f.Last.add(jobs, doc)
			return true
		}
		in.Next()
	}
}

func readTerseLine(in *paste.Lines) (job *fioJob, disks string, err error) {
	line := strings.TrimSpace(in.Text)
	for next := in.Peek(); len(line) < 16*scan.MaxRowBytes && strings.Contains(next, ";") && !strings.Contains(strings.TrimSpace(next), " ") && !fioTerseStart.MatchString(next); next = in.Peek() {
		in.Next() // wrapped
		line += strings.TrimSpace(next)
	}
	fields := strings.Split(line, ";")
	version := fields[0]
	job = &fioJob{threads: 1, hasCPU: true, form: fioFormTerse}
	if version != "2" {
		job.version, fields = fields[1], fields[1:]
	}
	job.name, job.group, job.errno = fields[1], int(scan.Number(fields[2])), int(scan.Number(fields[3]))
	fields = fields[4:]

	length := terseFlow
	switch {
	case version > "5":
		return nil, "", fmt.Errorf("fio's terse version %s is unknown; use --output-format=json", version)
	case version == "5":
		length = terseV5Flow
	case version == "2" && len(fields) > tersePercentiles && !strings.Contains(fields[tersePercentiles], "="):
		length = terseOldFlow
	}
	var flows []fioFlow
	for len(fields) > length && !strings.HasSuffix(fields[0], "%") && len(flows) < len(job.flows) {
		if !scan.All(fields[:4], scan.IsNumber) {
			break
		}
		flows, fields = append(flows, terseFlowOf(fields[:length])), fields[length:]
	}
	job.placeFlows(flows)
	if len(fields) < 2 || !strings.HasSuffix(fields[0], "%") || !strings.HasSuffix(fields[1], "%") {
		return nil, "", fmt.Errorf("this line of fio's terse version %s is cut short or has fields out of place", version)
	}
	job.user, job.system = scan.Number(strings.TrimSuffix(fields[0], "%")), scan.Number(strings.TrimSuffix(fields[1], "%"))
	return job, strings.Join(fields[min(terseDisks, len(fields)):], ";"), nil
}

// placeFlows names the directions, which the line gives by position alone.
// Under unified_rw_reporting their total stands alone, or follows them.
func (j *fioJob) placeFlows(flows []fioFlow) {
	switch last := len(flows) - 1; {
	case last == 0:
		j.flows[mixed] = flows[0]
	case last > 1 && isTotal(flows[last], flows[:last]):
		copy(j.flows[:], flows[:last])
	default:
		copy(j.flows[:], flows)
	}
}

// isTotal looks at the latency too, since a job that trims what it writes has equal rates.
func isTotal(total fioFlow, parts []fioFlow) bool {
	var bytes, calls, waited float64
	for _, part := range parts {
		bytes, calls, waited = bytes+part.rate*part.seconds, calls+part.iops*part.seconds, waited+part.iops*part.seconds*part.meanLatency
	}
	near := func(a, b float64) bool { return math.Abs(a-b) <= 0.02*b }
	return bytes > 0 && near(total.rate*total.seconds, bytes) && near(total.meanLatency*calls, waited)
}

func terseFlowOf(fields []string) fioFlow {
	flow := fioFlow{rate: scan.Number(fields[1]) * scan.KiB}
	if len(fields) == terseOldFlow {
		flow.seconds, flow.meanLatency = scan.Number(fields[2])/1e3, scan.Number(fields[terseMeanLatency-1])/1e6
		return flow
	}
	flow.iops, flow.seconds, flow.meanLatency = scan.Number(fields[2]), scan.Number(fields[3])/1e3, scan.Number(fields[terseMeanLatency])/1e6
	for _, field := range fields[tersePercentiles:] {
		if percent, micros, ok := strings.Cut(field, "%="); ok {
			flow.addPercentile(scan.Number(percent), scan.Number(micros)/1e6)
		}
	}
	return flow
}
