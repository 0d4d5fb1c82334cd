package benchmark

import (
	"cmp"
	"regexp"
	"strings"

	"lull/internal/fact"
	"lull/internal/importer/paste"
	"lull/internal/importer/result"
	"lull/internal/importer/scan"
	"lull/recording"
)

// Sysbench reads the file I/O test of sysbench 0.4 to 1.1.
type Sysbench struct {
	options map[string]string
	// The reads and the writes of the latest result. Its time comes after its rates.
	flows   [2]sysbenchFlow
	syncs   float64 // a second
	seconds float64 // by the amounts and the rate of an old version
	origin  result.Origin
	active  bool // the lines are sysbench's, until the next command
	serial  int
}

// A sysbenchFlow has a rate, or in old versions an amount.
type sysbenchFlow struct{ rate, bytes, iops float64 }

const sysbenchAmount = `(` + scan.Decimal + `[KMGT]?)b`

var (
	sysbenchStart  = regexp.MustCompile(`^(?:sysbench \d\.\d|File operations:|reads/s:|(?:read|written), MiB/s:|(?:read|write): IOPS=[\d.,]+ [\d.,]+ MiB/s|Read [\d.]+[KMGT]?b Written)`)
	sysbenchOption = regexp.MustCompile(`^(Number of threads|Block size|Extra file open flags|Doing):? (.+?)(?: test)?$`)
	sysbenchCalls  = regexp.MustCompile(`^(read|write|fsync)(?:s/s: |: IOPS=)(` + scan.Decimal + `)(?: (` + scan.Decimal + `) MiB/s.*)?$`)
	sysbenchRate   = regexp.MustCompile(`^(read|written), MiB/s: (` + scan.Decimal + `)`)
	sysbenchOld    = regexp.MustCompile(`^Read ` + sysbenchAmount + ` Written ` + sysbenchAmount + ` Total transferred(?: \S+ \(` + sysbenchAmount + `/sec\))?`)
	sysbenchTime   = regexp.MustCompile(`^(?:total time|time elapsed): (` + scan.Decimal + `)s`)
	sysbenchOther  = regexp.MustCompile(`^(?:sysbench \d|Running the test|Initializing |\d+ files, |\S+ total file size|Number of (?:IO|random) requests|Read/Write ratio|Periodic FSYNC|Calling fsync|` +
		`Using \w+ I/O mode|Threads started|File operations:|Throughput:|General statistics:|Test execution summary:|Threads fairness:|Latency \(ms\):|Done\.|Time limit exceeded|` +
		`Operations performed:|[\d.]+ Requests/sec|total (?:number|time taken)|per-request statistics|response time:|(?:min|avg|max|sum|(?:approx\. )?\d+(?:th)? percentile): |events \(avg|execution time \(avg|\[ ?\d+s ?\] reads:)`)
)

func (s *Sysbench) Read(in *paste.Lines, doc *result.Document) bool {
	if s.active && s.serial != doc.Command.Serial {
		s.measure(0, doc)
		*s = Sysbench{}
	}
	if !s.active && !strings.ContainsAny(scan.TrimIndent(in.Text)[:1], "sFrRw") {
		return false
	}
	line := scan.Squeeze(in.Text)
	if !s.active && !sysbenchStart.MatchString(line) {
		return false
	}
	if !s.active || strings.HasPrefix(line, "sysbench ") {
		s.measure(0, doc)
		*s = Sysbench{active: true, serial: doc.Command.Serial, options: map[string]string{}}
	}
	if m := sysbenchOption.FindStringSubmatch(line); m != nil {
		s.options[m[1]] = m[2]
	} else if m := sysbenchCalls.FindStringSubmatch(line); m != nil {
		s.readCalls(m[1], scan.Number(m[2]), scan.Number(m[3])*scan.MiB, doc)
	} else if m := sysbenchRate.FindStringSubmatch(line); m != nil {
		s.flow(m[1], doc).rate = scan.Number(m[2]) * scan.MiB
	} else if m := sysbenchOld.FindStringSubmatch(line); m != nil {
		s.flow("read", doc).bytes, _ = scan.Scaled(m[1], scan.KiB)
		s.flows[1].bytes, _ = scan.Scaled(m[2], scan.KiB)
		if rate, _ := scan.Scaled(m[3], scan.KiB); rate > 0 {
			s.seconds = (s.flows[0].bytes + s.flows[1].bytes) / rate
		}
	} else if m := sysbenchTime.FindStringSubmatch(line); m != nil {
		return s.measure(scan.Number(m[1]), doc)
	} else {
		return sysbenchOther.MatchString(line)
	}
	return true
}

// flow ends the last result where its time was not pasted and the next begins.
func (s *Sysbench) flow(direction string, doc *result.Document) *sysbenchFlow {
	if direction != "read" {
		return &s.flows[1]
	}
	if s.flows[0].rate+s.flows[0].bytes+s.flows[1].rate+s.flows[1].bytes > 0 {
		s.measure(0, doc)
	}
	s.origin = doc.Origin("sysbench")
	return &s.flows[0]
}

func (s *Sysbench) readCalls(kind string, perSecond, rate float64, doc *result.Document) {
	if kind == "fsync" {
		s.syncs = perSecond
		return
	}
	flow := s.flow(kind, doc)
	flow.iops, flow.rate = perSecond, rate
}

// measure reports whether there was a result. Seconds is 0 if they are not known.
func (s *Sysbench) measure(seconds float64, doc *result.Document) (found bool) {
	seconds = cmp.Or(seconds, s.seconds)
	for i, direction := range []string{"read", "write"} {
		flow := s.flows[i]
		if flow.rate == 0 && seconds > 0 {
			flow.rate = flow.bytes / seconds
		}
		if flow.rate == 0 {
			continue
		}
		m := doc.Measure("sysbench", "sysbench "+direction)
		if s.origin.File != "" {
			m.Origin = s.origin
		}
		if m.AtRate(scan.Tidy(flow.rate*cmp.Or(seconds, 1)), recording.UnitBytes, flow.rate); seconds == 0 {
			m.Note("sysbench's total time was not pasted, so a nominal second is used.")
		}
		m.Concurrent, found = found, true
		m.Figure(fact.IOPS, flow.iops)
		s.describe(m, direction == "write")
	}
	s.flows, s.syncs, s.seconds, s.origin = [2]sysbenchFlow{}, 0, 0, result.Origin{}
	return found
}

func (s *Sysbench) describe(m *result.Measurement, writes bool) {
	mode, threads, size, flags := s.options["Doing"], s.options["Number of threads"], s.options["Block size"], s.options["Extra file open flags"]
	m.Set("test", mode)
	m.Set("threads", threads)
	m.Set("bs", size)
	m.Set("open flags", flags)
	m.Details = []string{mode, strings.TrimPrefix(threads+" threads", " threads"), size, strings.Trim(flags, "()")}
	block, _ := scan.Scaled(strings.TrimRight(size, "Bb"), scan.KiB)
	m.Figure(fact.BlockBytes, block)
	m.Flag(fact.Direct, strings.Contains(flags, "direct"))
	if writes {
		m.Figure(fact.SyncsPerSecond, s.syncs)
		m.Flag(fact.Synchronous, strings.Contains(flags, "sync"))
	}
}

func (s *Sysbench) Finish(doc *result.Document) { s.measure(0, doc) }
