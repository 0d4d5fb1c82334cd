package fio

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"lull/internal/fact"
	"lull/internal/importer/paste"
	"lull/internal/importer/result"
	"lull/internal/importer/scan"
)

// A fioSyncs is a job's calls of fsync and its like.
type fioSyncs struct{ count, mean, p99 float64 }

// A fioDisk is a line of the disk statistics: reads, then writes.
type fioDisk struct {
	name              string
	ios, milliseconds [2]float64
	percentBusy       float64
}

var (
	serialEngines = []string{"sync", "psync", "vsync", "pvsync", "pvsync2", "mmap"}
	typedOption   = regexp.MustCompile(`\s--?(\w+)[= ]([^\s-]\S*)`)
	diskName      = regexp.MustCompile(`^[\w!./-]{1,32}$`)
)

// option also looks in the command line, since the normal output repeats only a few options.
func (j *fioJob) option(name string, command paste.Command) string {
	if value := j.options[name]; value != "" || strings.Count(command.Text, "-name") > 1 {
		return value
	}
	for _, m := range typedOption.FindAllStringSubmatch(command.Text, -1) {
		if m[1] == name && strings.Contains(command.Text, "fio") {
			return m[2]
		}
	}
	return ""
}

func (j *fioJob) addFacts(m *result.Measurement, direction int) {
	flow := j.flows[direction]
	option := func(name string) string { return j.option(name, m.Command) }
	m.Figure(fact.IOPS, flow.iops)
	m.Figure("clat_mean_seconds", scan.Tidy(flow.meanLatency))
	m.Figure(fact.LatencyMean, scan.Tidy(flow.wholeLatency()))
	m.Figure(fact.Spread, scan.Tidy(flow.spread))
	if size, ok := scan.Scaled(strings.TrimRight(option("bs"), "Bb"), scan.KiB); ok {
		m.Figure(fact.BlockBytes, size)
	}
	m.Figure(fact.Depth, scan.Number(option("iodepth"))*j.threads)
	var reached, submitting float64
	for _, f := range j.flows {
		reached, submitting = reached+f.iops*f.wholeLatency(), submitting+f.iops*(f.wholeLatency()-cmp.Or(f.meanLatency, f.wholeLatency()))
	}
	// Only a full list of the options shows that one is absent.
	complete := j.form == fioFormJSON && len(j.options) > 0 || option("name") != ""
	direct, serial := option("direct") == "1" || option("buffered") == "0", slices.Contains(serialEngines, option("ioengine"))
	if option("ioengine") == "libaio" && !direct && (complete || option("direct") == "0" || option("buffered") == "1") {
		m.Flag(fact.BufferedAIO, true)
		reached, serial = min(cmp.Or(submitting, reached), j.threads), true
	}
	m.Figure(fact.DepthReached, scan.Tidy(reached))
	m.Figure(fact.Submitting, scan.Tidy(min(submitting/j.threads, 1)))
	m.Flag(fact.SerialEngine, serial)
	m.Flag(fact.Direct, direct)
	opensSync := slices.Contains([]string{"1", "sync", "dsync"}, option("sync"))
	interval := scan.Number(cmp.Or(option("fdatasync"), option("fsync")))
	m.Flag(fact.Synchronous, fioDirections[direction] != "read" && (opensSync || interval == 1))
	flushes := opensSync || interval > 0 || direct || option("end_fsync") == "1" || option("fsync_on_close") == "1"
	m.Flag(fact.Unflushed, complete && !flushes && fioDirections[direction] == "write")

	mean, perSecond := j.syncs.mean, j.syncs.count/j.seconds()
	if perSecond == 0 && interval > 0 {
		perSecond = j.flows[slices.Index(fioDirections[:], "write")].iops / interval
	}
	paced := slices.ContainsFunc(paceOptions, func(name string) bool { return option(name) != "" })
	if mean == 0 && interval > 0 && perSecond > 0 && reached > 0 && serial && !paced {
		mean = (j.threads - reached) / perSecond
		m.Note("This output does not time fio's syncs, so they are given the time between its requests.")
	}
	if mean > 0 { // they hold the reads up too
		m.Figure(fact.SyncMean, scan.Tidy(mean))
		m.Figure(fact.SyncP99, scan.Tidy(j.syncs.p99))
		m.Figure(fact.SyncsPerSecond, scan.Tidy(perSecond))
	}
}

// wholeLatency includes the time to submit a request, if that is known.
func (f fioFlow) wholeLatency() float64 { return cmp.Or(f.totalLatency, f.meanLatency) }

// addDisk gives a disk's figures to the measurements of the execution. They
// cover all its groups, so they are of no use if several ran one after another.
func (e *Execution) addDisk(disk fioDisk, doc *result.Document) {
	const mostDisks = 16
	if e.disks++; e.disks > mostDisks || len(e.jobs) == 0 || e.end != len(doc.Measurements) || !diskName.MatchString(disk.name) {
		return
	}
	var seconds float64
	for _, job := range e.jobs {
		if seconds = max(seconds, job.seconds()); job.group != e.jobs[0].group {
			return
		}
	}
	if seconds == 0 || disk.ios[0]+disk.ios[1] == 0 {
		return
	}
	for _, m := range doc.Measurements[e.start:] {
		m.Fact(fact.OfDisk(fact.DiskBusy, disk.name), scan.Tidy(disk.percentBusy/100))
		for i, names := range [2][2]string{{fact.DiskReads, fact.DiskReadWait}, {fact.DiskWrites, fact.DiskWriteWait}} {
			if disk.ios[i] > 0 {
				m.Figure(fact.OfDisk(names[0], disk.name), scan.Tidy(disk.ios[i]/seconds))
				m.Figure(fact.OfDisk(names[1], disk.name), scan.Tidy(disk.milliseconds[i]/1e3/disk.ios[i]))
			}
		}
	}
}
