package benchmark

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"lull/internal/fact"
	"lull/internal/importer/paste"
	"lull/internal/importer/result"
	"lull/internal/importer/scan"
	"lull/recording"
)

// PGTestFsync reads PostgreSQL's pg_test_fsync. An operation is a commit's worth of writes and their flush.
type PGTestFsync struct {
	seconds float64 // of each test; 0 if that was not pasted
	writes  string  // of one operation in this section, such as "one 8kB write"
}

var (
	pgSeconds = regexp.MustCompile(`^(\d+) seconds? per test$`)
	pgSection = regexp.MustCompile(`^(?:Compare file sync methods using (.*):|Compare open_sync with different|Test if fsync on non-write|Non-[Ss]ync'ed \d+kB writes)`)
	pgRow     = regexp.MustCompile(`^((?:open_\w*sync|f(?:data)?sync\w*|write\b|\d+ \* \d+kB open_sync)[a-z, ]*?)\*? (` + scan.Decimal + `) ops/sec`)
	pgRemark  = regexp.MustCompile(`^(?:O_DIRECT supported|Direct I/O is not supported|\(in "?wal_sync_method|is Linux's default\)|\(This is designed to compare|` +
		`(?:in different write )?open_sync sizes\.\)|\(If the times are similar|(?:on a different )?descriptor\.\)|\w*sync\w* n/a\*?$)`)
)

func (p *PGTestFsync) Read(in *paste.Lines, doc *result.Document) bool {
	hinted := slices.ContainsFunc([]string{"sync", "ops/sec", " per test", "descriptor.)", "default)"}, func(hint string) bool { return strings.Contains(in.Text, hint) })
	if !hinted {
		return false
	}
	line := scan.Squeeze(in.Text)
	if m := pgSeconds.FindStringSubmatch(line); m != nil {
		p.seconds = scan.Number(m[1])
	} else if m := pgSection.FindStringSubmatch(line); m != nil {
		p.writes = m[1]
	} else if m := pgRow.FindStringSubmatch(line); m != nil {
		p.measure(m[1], scan.Number(m[2]), doc)
	} else {
		return pgRemark.MatchString(line)
	}
	return true
}

func (p *PGTestFsync) measure(method string, rate float64, doc *result.Document) {
	const usualSeconds = 5
	m := doc.Measure("pg_test_fsync", method+result.Detail(", ", p.writes, ""))
	m.AtRate(rate*cmp.Or(p.seconds, usualSeconds), recording.UnitOps, rate)
	if p.seconds == 0 {
		m.Note("The input does not say how long each test of pg_test_fsync ran, so its default of 5 s is used.")
	}
	m.Flag(fact.InMemory, method == "write")
	// In the other tests an operation may wait several times.
	if strings.HasPrefix(p.writes, "one ") && rate > 0 {
		m.Fact(fact.SyncsPerSecond, rate)
		m.Fact(fact.SyncMean, scan.Tidy(1/rate))
	}
}
