package monitor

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

// Top reads the head of top's screen, and counts the blocked tasks among its rows.
type Top struct {
	*session
	// state is the column of a task's state; 0 outside the list of tasks.
	state   int
	blocked float64
	listed  float64 // screens with a list of tasks
}

var (
	topCPU   = regexp.MustCompile(`^\s*%?(?:Cpu|CPU)(?:\(s\)|\d+)? *:`)
	topShare = regexp.MustCompile(`(` + scan.Decimal + `) ?%? ?(id|un|wa|io|st)`)
	topOther = regexp.MustCompile(`^\s*(?:top - .*load average|(?:Tasks|Threads): +\d+ total|(?:[KMG]iB )?(?:Mem|Swap) ?: *[\d.,+]+[kK]? ?(?:total|used)|Load average: \d)`)
	// topColumns gives vmstat's names for those of busybox and of German.
	topColumns = map[string]string{"un": "id", "io": "wa"}
)

// Read implements format.Format.
func (t *Top) Read(in *paste.Lines, doc *result.Document) (bool, error) {
	if len(in.Text) > scan.MaxRowBytes {
		return false, nil
	}
	if t.session != nil && t.readTask(in.Text) {
		return true, nil
	}
	if !strings.Contains(in.Text, ":") {
		return false, nil
	}
	if !topCPU.MatchString(in.Text) {
		return topOther.MatchString(in.Text), nil
	}
	rows := topShares(in.Text)
	if rows == nil {
		return false, nil
	}
	if t.ended(doc) {
		t.end(doc)
		*t = Top{session: newSession("top", doc)}
	}
	// A screen has one line for all CPUs, or a run of lines for one or two each.
	for t.reports++; topCPU.MatchString(in.Peek()) && !strings.Contains(in.Peek(), "(s)") && len(in.Peek()) < scan.MaxRowBytes; in.Next() {
		t.addCPUs(rows)
		rows = topShares(in.Peek())
	}
	t.addCPUs(rows)
	return true, nil
}

func topShares(line string) (rows []map[string]float64) {
	for _, m := range topShare.FindAllStringSubmatch(line, -1) {
		name := cmp.Or(topColumns[m[2]], m[2])
		if name == "id" {
			rows = append(rows, map[string]float64{})
		}
		if len(rows) > 0 {
			rows[len(rows)-1][name] = scan.Number(m[1])
		}
	}
	return rows
}

func (t *Top) addCPUs(rows []map[string]float64) {
	for _, row := range rows {
		t.addCPU(row, false)
	}
}

func (t *Top) readTask(line string) bool {
	fields := strings.Fields(line)
	if fields[0] == "PID" {
		t.state = max(0, slices.Index(fields, "S"), slices.Index(fields, "STAT"))
		t.listed += float64(min(t.state, 1))
		return true
	}
	if t.state == 0 || len(fields) <= t.state+1 || !scan.IsInteger(fields[0]) || !strings.Contains("DRSITtZ", fields[t.state][:1]) {
		t.state = 0
		return false
	}
	if fields[t.state][0] == 'D' {
		t.blocked++
	}
	return true
}

func (t *Top) end(doc *result.Document) {
	if t.session != nil {
		t.measure("CPUs", 0, doc).Figure(fact.Blocked, t.blocked/max(t.listed, 1))
	}
}

// Finish implements format.Finisher.
func (t *Top) Finish(doc *result.Document) error {
	t.end(doc)
	return nil
}
