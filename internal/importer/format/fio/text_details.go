package fio

import (
	"cmp"
	"regexp"

	"lull/internal/importer/result"
	"lull/internal/importer/scan"
)

// These may start after a space, since a log may have a prefix that is not known.
var (
	fioLatency    = regexp.MustCompile(`(?:^| )(slat|clat|lat|sync) \((\w+)\):.* avg= ?(` + scan.Decimal + `)`)
	fioBandwidth  = regexp.MustCompile(`(?:^| )bw ?\(.* avg= ?(` + scan.Decimal + `), stdev= ?(` + scan.Decimal + `)`)
	fioListStart  = regexp.MustCompile(`(?:^| )(\w+) percentiles \((\w+)\)`)
	fioPercentile = regexp.MustCompile(`(` + scan.Decimal + `)th=\[ ?(\d+)\]`)
	fioCPU        = regexp.MustCompile(`(?:^| )cpu : usr=(` + scan.Decimal + `)%, sys=(` + scan.Decimal + `)%`)
	// fioIssued finds the number of syncs, which versions before 3.36 print in the place of short reads.
	fioIssued   = regexp.MustCompile(`(?:^| )issued rwts: total=\d+,\d+,\d+,(\d+) short=(\d+)`)
	fioDiskLine = regexp.MustCompile(`(?:^| )(\S+): ios=(\d+)/(\d+),.*? ticks=(\d+)/(\d+),.*? util=(` + scan.Decimal + `)%`)
	fioOther    = regexp.MustCompile(`^(?:(?:[sc]?lat|bw|iops) ?(?:\([^)]*\))? ?:|IO depths|(?:submit|complete|issued(?: \S+)?|latency) ?:|fsync/)`)
	// fioMessage matches what fio prints before and after its jobs.
	fioMessage = regexp.MustCompile(`^(?:Jobs: \d|Starting \d+ (?:process|thread)|\S+: ios=\d|note: both iodepth)|: Laying out IO file|\b(?:in_queue|aggrutil|maxt)=\d`)
)

// readDetail reads the lines beneath a direction's first.
func (f *Text) readDetail(line string) bool {
	job := f.jobs[len(f.jobs)-1]
	if m := fioCPU.FindStringSubmatch(line); m != nil {
		job.hasCPU, job.user, job.system, f.flow = true, scan.Number(m[1]), scan.Number(m[2]), nil
	} else if m := fioLatency.FindStringSubmatch(line); m != nil {
		f.readMean(job, m[1], scan.Number(m[3])*scan.SecondsIn[m[2]])
	} else if m := fioBandwidth.FindStringSubmatch(line); m != nil && f.flow != nil && scan.Number(m[1]) > 0 {
		f.flow.setSpread(scan.Number(m[2]), scan.Number(m[1]))
	} else if m := fioIssued.FindStringSubmatch(line); m != nil {
		job.syncs.count = cmp.Or(scan.Number(m[1]), scan.Number(m[2]))
	} else if m := fioListStart.FindStringSubmatch(line); m != nil {
		ofFlow := f.flow != nil && f.flow.latency == nil && (m[1] == "clat" || m[1] == "lat")
		if f.percentileUnit, f.listsSyncs = 0, m[1] == "sync"; ofFlow || f.listsSyncs {
			f.percentileUnit = scan.SecondsIn[m[2]]
		}
	} else if list := fioPercentile.FindAllStringSubmatch(line, -1); list != nil {
		for _, m := range list {
			if percent, seconds := scan.Number(m[1]), scan.Number(m[2])*f.percentileUnit; f.listsSyncs && percent == 99 {
				job.syncs.p99 = seconds
			} else if !f.listsSyncs && f.flow != nil && f.percentileUnit > 0 {
				f.flow.addPercentile(percent, seconds)
			}
		}
	} else {
		return fioOther.MatchString(line)
	}
	return true
}

func (f *Text) readMean(job *fioJob, of string, seconds float64) {
	switch {
	case of == "sync":
		job.syncs.mean = seconds
	case f.flow == nil:
	case of == "clat":
		f.flow.meanLatency, f.flow.totalLatency = seconds, f.flow.totalLatency+seconds
	default: // slat comes before clat, and their sum after it
		f.flow.totalLatency = seconds
	}
}

func (f *Text) readDisk(m []string, doc *result.Document) {
	f.Finish(doc)
	f.Last.addDisk(fioDisk{
		name: m[1], percentBusy: scan.Number(m[6]),
		ios:          [2]float64{scan.Number(m[2]), scan.Number(m[3])},
		milliseconds: [2]float64{scan.Number(m[4]), scan.Number(m[5])},
	}, doc)
}
