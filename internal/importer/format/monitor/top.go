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

// Top reads the head of top's screen. Among its rows, it counts the blocked tasks and kswapd's CPU time.
type Top struct {
	*session
	memory figures // by top's words for them
	// state and cpu are the columns of a task's; state is 0 outside the list of tasks.
	state, cpu       int
	blocked, reclaim float64
	listed           float64 // screens with a list of tasks
}

var (
	topCPU    = regexp.MustCompile(`^\s*%?(?:Cpu|CPU)(?:\(s\)|\d+)? *:`)
	topShare  = regexp.MustCompile(`(` + scan.Decimal + `) ?%? ?(id|un|wa|io|st|hi|si|irq)`)
	topMemory = regexp.MustCompile(`^\s*(?:([KMGT])iB )?(Mem|Swap) ?: *[\d.,+]+[kKM]? ?(?:total|used)`)
	topAmount = regexp.MustCompile(`(` + scan.Decimal + `)(\+?)([kKM]?) ?(total|used|free|avail|buff/cache|buff|cached)`)
	topOther  = regexp.MustCompile(`^\s*(?:top - .*load average|(?:Tasks|Threads): +\d+ total|Load average: \d)`)
	// topColumns gives the usual names for those of busybox and of German.
	topColumns = map[string]string{"un": "id", "io": "wa", "irq": "hi"}
)

func (t *Top) Read(in *paste.Lines, doc *result.Document) bool {
	if t.session != nil && t.readTask(in.Text) {
		return true
	}
	if !strings.Contains(in.Text, ":") {
		return false
	}
	memory := topMemory.FindStringSubmatch(in.Text)
	if memory == nil && (!topCPU.MatchString(in.Text) || topShares(in.Text) == nil) {
		return topOther.MatchString(in.Text)
	}
	if t.ended(doc) {
		t.Finish(doc)
		*t = Top{session: newSession("top", doc), memory: figures{}}
	}
	if memory != nil {
		t.readMemory(in.Text, memory[1], memory[2] == "Swap")
		return true
	}
	// A screen has one line for all CPUs, or a run of lines for one or two each.
	for t.reports++; ; in.Next() {
		for _, row := range topShares(in.Text) {
			t.addCPU(row, false)
		}
		if next := in.Peek(); !topCPU.MatchString(next) || strings.Contains(next, "(s)") || len(next) > scan.MaxRowBytes {
			return true
		}
	}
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

// readMemory takes the line of swap too, since memory's last figure stands at its end.
func (t *Top) readMemory(line, unit string, ofSwap bool) {
	for _, m := range topAmount.FindAllStringSubmatch(line, -1) {
		// top writes + for a digit that does not fit.
		if bytes, _ := scan.Scaled(m[1]+strings.Repeat("0", len(m[2]))+cmp.Or(m[3], unit, "k"), scan.KiB); !ofSwap || m[4] == "avail" || m[4] == "cached" {
			t.memory.add(m[4], bytes, false)
		}
	}
}

func (t *Top) readTask(line string) bool {
	fields := strings.Fields(line)
	if fields[0] == "PID" {
		t.state, t.cpu = max(0, slices.Index(fields, "S"), slices.Index(fields, "STAT")), max(0, slices.Index(fields, "%CPU"))
		t.listed += float64(min(t.state, 1))
		return true
	}
	if t.state == 0 || len(fields) <= max(t.state, t.cpu)+1 || !scan.IsInteger(fields[0]) || !strings.Contains("DRSITtZ", fields[t.state][:1]) {
		t.state = 0
		return false
	}
	if fields[t.state][0] == 'D' {
		t.blocked++
	}
	if t.cpu > 0 && strings.Contains(fields[len(fields)-1], "kswapd") {
		t.reclaim += scan.Number(strings.TrimSuffix(fields[t.cpu], "%")) / 100
	}
	return true
}

func (t *Top) Finish(doc *result.Document) {
	if t.session == nil {
		return
	}
	m, memory := t.measure("CPUs", 0, doc), t.memory.means(false)
	m.Figure(fact.Blocked, t.blocked/max(t.listed, 1))
	m.Figure(fact.ReclaimCPUs, t.reclaim/max(t.listed, 1))
	// Little free memory means nothing unless the size of the cache is known.
	if cache := memory["buff/cache"] + memory["cached"]; cache > 0 || t.memory["avail"] != nil {
		m.Figure(fact.MemoryTotal, cmp.Or(memory["total"], memory["used"]+memory["free"]))
		m.Fact(fact.MemoryAvailable, cmp.Or(memory["avail"], memory["free"]+memory["buff"]+cache))
	}
}
