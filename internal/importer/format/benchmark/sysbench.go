package benchmark

import (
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
	// said holds the options and the calls a second, by their names. It is nil until the lines are sysbench's, and after the next command.
	said   map[string]string
	serial int
	// latest holds the reads and the writes of a result whose time, which comes after its rates, was not yet read.
	latest []*result.Measurement
}

const sysbenchAmount = `(` + scan.Decimal + `[KMGT]?)b`

var (
	sysbenchStart  = regexp.MustCompile(`^(?:sysbench \d\.\d|File operations:|reads/s:|(?:read|written), MiB/s:|(?:read|write): IOPS=[\d.,]+ [\d.,]+ MiB/s|Read [\d.]+[KMGT]?b Written)`)
	sysbenchOption = regexp.MustCompile(`^(Number of threads|Block size|Extra file open flags|Doing):? (.+?)(?: test)?$`)
	sysbenchCalls  = regexp.MustCompile(`^(read|write|fsync)(?:s/s: |: IOPS=)(` + scan.Decimal + `)(?: (` + scan.Decimal + `) MiB/s.*)?$`)
	sysbenchRate   = regexp.MustCompile(`^(read|written), MiB/s: (` + scan.Decimal + `)`)
	sysbenchOld    = regexp.MustCompile(`^Read ` + sysbenchAmount + ` Written ` + sysbenchAmount + ` Total transferred \S+ \(` + sysbenchAmount + `/sec\)`)
	sysbenchTime   = regexp.MustCompile(`^(?:total time|time elapsed): (` + scan.Decimal + `)s`)
	sysbenchOther  = regexp.MustCompile(`^(?:sysbench \d|Running the test|Initializing |\d+ files, |\S+ total file size|Number of (?:IO|random) requests|Read/Write ratio|Periodic FSYNC|Calling fsync|` +
		`Using \w+ I/O mode|Threads started|File operations:|Throughput:|General statistics:|Test execution summary:|Threads fairness:|Latency \(ms\):|Done\.|Time limit exceeded|` +
		`Operations performed:|[\d.]+ Requests/sec|total (?:number|time taken)|per-request statistics|response time:|(?:min|avg|max|sum|(?:approx\. )?\d+(?:th)? percentile): |events \(avg|execution time \(avg|\[ ?\d+s ?\] reads:)`)
)

func (s *Sysbench) Read(in *paste.Lines, doc *result.Document) bool {
	active := s.said != nil && s.serial == doc.Command.Serial
	if !active && !strings.ContainsAny(scan.TrimIndent(in.Text)[:1], "sFrRw") {
		return false
	}
	line := scan.Squeeze(in.Text)
	if !active && !sysbenchStart.MatchString(line) {
		return false
	} else if !active || strings.HasPrefix(line, "sysbench ") {
		*s = Sysbench{serial: doc.Command.Serial, said: map[string]string{}}
	}
	if m := sysbenchOption.FindStringSubmatch(line); m != nil {
		s.said[m[1]] = m[2]
	} else if m := sysbenchCalls.FindStringSubmatch(line); m != nil {
		if s.said[m[1]] = m[2]; m[3] != "" {
			s.measure(m[1], scan.Number(m[3])*scan.MiB, doc)
		} else if n := len(s.latest); m[1] == "fsync" && n > 0 && strings.Contains(line, "IOPS") { // 1.1 prints it last
			s.latest[n-1].Figure(fact.SyncsPerSecond, scan.Number(m[2]))
		}
	} else if m := sysbenchRate.FindStringSubmatch(line); m != nil {
		s.measure(strings.Replace(m[1], "written", "write", 1), scan.Number(m[2])*scan.MiB, doc)
	} else if m := sysbenchOld.FindStringSubmatch(line); m != nil {
		read, _ := scan.Scaled(m[1], scan.KiB)
		written, _ := scan.Scaled(m[2], scan.KiB)
		rate, _ := scan.Scaled(m[3], scan.KiB)
		s.measure("read", rate*read/(read+written), doc)
		s.measure("write", rate*written/(read+written), doc)
		s.setTime((read + written) / rate)
	} else if m := sysbenchTime.FindStringSubmatch(line); m != nil {
		return s.setTime(scan.Number(m[1])) || doc.Last("sysbench") != nil
	} else {
		return sysbenchOther.MatchString(line)
	}
	return true
}

// measure adds a direction that moved data, for a nominal second.
func (s *Sysbench) measure(direction string, rate float64, doc *result.Document) {
	if n := len(s.latest); direction == "read" || n > 0 && s.latest[n-1].Name == "sysbench write" {
		s.latest = nil // the next result, after one without its time
	}
	if !(rate > 0) {
		return
	}
	m := doc.Measure("sysbench", "sysbench "+direction)
	m.AtRate(rate, recording.UnitBytes, rate)
	m.Note("sysbench's total time was not pasted, so a nominal second is used.")
	m.Concurrent, s.latest = s.latest != nil, append(s.latest, m)
	mode, threads, size, flags := s.said["Doing"], s.said["Number of threads"], s.said["Block size"], s.said["Extra file open flags"]
	m.Set("test", mode)
	m.Set("threads", threads)
	m.Set("bs", size)
	m.Set("open flags", flags)
	m.Details = []string{mode, result.Detail("", threads, " threads"), size, strings.Trim(flags, "()")}
	block, _ := scan.Scaled(strings.TrimRight(size, "Bb"), scan.KiB)
	m.Figure(fact.BlockBytes, block)
	m.Figure(fact.IOPS, scan.Number(s.said[direction]))
	if m.Flag(fact.Direct, strings.Contains(flags, "direct")); direction == "write" {
		m.Figure(fact.SyncsPerSecond, scan.Number(s.said["fsync"]))
		m.Flag(fact.Synchronous, strings.Contains(flags, "sync"))
	}
}

// setTime reports whether a result waited for its time.
func (s *Sysbench) setTime(seconds float64) (found bool) {
	for _, m := range s.latest {
		m.AtRate(scan.Tidy(m.Work.Amount*seconds), recording.UnitBytes, m.Work.Amount)
		m.Notes, found = nil, true
	}
	s.latest = nil
	return found
}
