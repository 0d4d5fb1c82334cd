package fio

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"lull/internal/importer/paste"
	"lull/internal/importer/result"
	"lull/internal/importer/scan"
)

// JSON reads fio's json and json+ output, from 2.x on.
type JSON struct{ Last *Execution }

var (
	// fioJSONKey matches the first key, which is another once jq has sorted or picked them.
	fioJSONKey = regexp.MustCompile(`^\s*"(?:fio version|global options|jobs|client_stats|disk_util)"`)
	// notANumber matches what fio prints for the mean of nothing, which is not JSON.
	notANumber = regexp.MustCompile(`(?i)" ?: ?-?(?:nan|inf(?:inity)?)\b`)
)

type fioJSONOutput struct {
	Version string         `json:"fio version"`
	Printed float64        `json:"timestamp_ms"`
	Options map[string]any `json:"global options"`
	Jobs    []fioJSONJob   `json:"jobs"`
	Clients []fioJSONJob   `json:"client_stats"`
	Disks   []fioJSONDisk  `json:"disk_util"`
}

type fioJSONDisk struct {
	Name       string  `json:"name"`
	Reads      float64 `json:"read_ios"`
	Writes     float64 `json:"write_ios"`
	ReadTicks  float64 `json:"read_ticks"`
	WriteTicks float64 `json:"write_ticks"`
	Busy       float64 `json:"util"`
}

type fioJSONJob struct {
	Name                           string         `json:"jobname"`
	Group                          float64        `json:"groupid"`
	Error                          float64        `json:"error"`
	Options                        map[string]any `json:"job options"`
	User                           *float64       `json:"usr_cpu"`
	System                         float64        `json:"sys_cpu"`
	Runtime                        float64        `json:"job_runtime"` // ms, summed over the threads
	Read, Write, Trim, Mixed, Sync *fioJSONFlow
}

type fioJSONFlow struct {
	Rate         float64         `json:"bw_bytes"`
	RateKiB      float64         `json:"bw"`
	IOPS         float64         `json:"iops"`
	Runtime      float64         `json:"runtime"` // ms
	Nanos        *fioJSONLatency `json:"clat_ns"`
	Micros       *fioJSONLatency `json:"clat"`
	Total        *fioJSONLatency `json:"lat_ns"`
	MeanKiB      float64         `json:"bw_mean"`
	DeviationKiB float64         `json:"bw_dev"`
}

type fioJSONLatency struct {
	Mean       float64            `json:"mean"`
	Count      float64            `json:"N"`
	Percentile map[string]float64 `json:"percentile"`
}

func (f JSON) Read(in *paste.Lines, doc *result.Document) bool {
	start := strings.IndexByte(in.Text, '{')
	if start < 0 {
		return false
	}
	first, opening := in.Number, in.Text[start:]
	if scan.IsBlank(opening[1:]) {
		if scan.IsBlank(in.Peek()) && in.Next() {
			opening += "\n"
		}
		if !fioJSONKey.MatchString(in.Peek()) {
			return first != in.Number
		}
	} else if !fioJSONKey.MatchString(opening[1:]) {
		return false
	}
	text, err := readJSONObject(in, opening)
	if err != nil {
		return doc.Fail(err)
	}
	var output fioJSONOutput
	text = notANumber.ReplaceAll(text, []byte(`": null`))
	if err := json.Unmarshal(text, &output); err != nil {
		doc.LeaveOut(first+bytes.Count(text[:jsonOffset(err)], []byte("\n")), "fio's JSON is damaged: %s", paste.Printable(err.Error()))
		return true
	}
	jobs := result.Map(slices.Concat(output.Jobs, output.Clients), output.job)
	if output.Version == "" && scan.All(jobs, func(j *fioJob) bool { return j.name == "" }) {
		return true // some other program's
	}
	if len(jobs) == 0 {
		doc.LeaveOut(first, "fio's JSON lists no jobs")
	}
	f.Last.add(jobs, doc)
	for _, d := range output.Disks {
		f.Last.addDisk(fioDisk{d.Name, [2]float64{d.Reads, d.Writes}, [2]float64{d.ReadTicks, d.WriteTicks}, d.Busy}, doc)
	}
	return true
}

func jsonOffset(err error) int64 {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return syntax.Offset
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return mismatch.Offset
	}
	return 0
}

// readJSONObject gathers lines up to the brace that closes the opening one.
func readJSONObject(in *paste.Lines, opening string) ([]byte, error) {
	const maxDepth, listedDepth = 32, 3
	var text []byte
	depth, listed, quoted := 0, 0, false
	for line := opening; ; line = in.Text {
		if strings.HasPrefix(line, "fio: ") { // a message on standard error
			line = ""
		}
		for i := 0; i < len(line); i++ {
			switch c := line[i]; {
			case c == '"':
				quoted = !quoted
			case quoted && c == '\\':
				i++
			case quoted:
			case c == '{' || c == '[':
				if depth++; depth > maxDepth {
					return nil, paste.TooLarge(maxDepth, "levels of JSON")
				}
			case c == ',' && depth == listedDepth-1:
				if listed++; listed > MaxJSONJobs {
					return nil, paste.TooLarge(MaxJSONJobs, "jobs, disks and options in fio's JSON")
				}
			case c == '}' || c == ']':
				if depth--; depth == 0 {
					return append(text, line[:i+1]...), nil
				}
			}
		}
		if text = append(append(text, line...), '\n'); len(text) > maxJSONBytes {
			return nil, paste.TooLarge(maxJSONBytes>>20, "MiB of JSON")
		}
		if !in.Next() {
			return nil, errors.New("fio's JSON is cut short")
		}
	}
}

func (output *fioJSONOutput) job(e fioJSONJob) *fioJob {
	job := &fioJob{name: e.Name, version: output.Version, group: int(e.Group), errno: int(e.Error), threads: 1, options: map[string]string{}}
	job.form, job.printed = fioFormJSON, output.Printed/1e3
	for _, name := range slices.Concat(fioOptions, flushOptions, paceOptions) {
		for _, options := range []map[string]any{output.Options, e.Options} {
			if value, ok := options[name].(string); ok {
				job.options[name] = value
			}
		}
	}
	if e.User != nil && *e.User >= 0 && e.System >= 0 {
		job.hasCPU, job.user, job.system = true, *e.User, e.System
	}
	if e.Sync != nil && e.Sync.Total != nil {
		job.syncs = fioSyncs{e.Sync.Total.Count, e.Sync.Total.Mean / 1e9, e.Sync.Total.Percentile["99.000000"] / 1e9}
	}
	var longest float64
	for i, flow := range []*fioJSONFlow{e.Read, e.Write, e.Trim, e.Mixed} {
		if flow != nil {
			job.flows[i], longest = flow.flow(), max(longest, flow.Runtime)
		}
	}
	// numjobs is listed whether or not the entry stands for all the copies.
	if copies := scan.Number(job.options["numjobs"]); copies > 1 && e.Runtime > 1.5*longest {
		job.threads = copies
	}
	return job
}

func (f fioJSONFlow) flow() fioFlow {
	flow := fioFlow{rate: cmp.Or(f.Rate, f.RateKiB*scan.KiB), iops: f.IOPS, seconds: f.Runtime / 1e3}
	if flow.setSpread(f.DeviationKiB, f.MeanKiB); f.Total != nil {
		flow.totalLatency = f.Total.Mean / 1e9
	}
	latency, unit := f.Nanos, scan.SecondsIn["ns"]
	if latency == nil {
		latency, unit = f.Micros, scan.SecondsIn["us"]
	}
	if latency != nil {
		flow.meanLatency = latency.Mean * unit
		for _, key := range slices.SortedFunc(maps.Keys(latency.Percentile), func(a, b string) int { return cmp.Compare(scan.Number(a), scan.Number(b)) }) {
			flow.addPercentile(scan.Number(key), latency.Percentile[key]*unit)
		}
	}
	return flow
}

const (
	maxJSONBytes = 64 << 20
	MaxJSONJobs  = 20_000
)
