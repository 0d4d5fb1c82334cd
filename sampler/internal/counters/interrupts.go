//go:build linux

package counters

import (
	"bytes"
	"maps"
	"slices"
	"strconv"

	"lull/recording"
	"lull/sampler/internal/kfile"
)

const (
	// Above perCPULimit CPUs, a source has the one series "SOURCE@all".
	perCPULimit = 32
	// Past seriesLimit series, further ones are counted as "other@all".
	seriesLimit = 2048
	// cpuNumberLimit is well above the largest NR_CPUS.
	cpuNumberLimit = 1 << 16
	allCPUs        = -1
)

// interrupts parses /proc/interrupts and /proc/softirqs. A series begins when
// it first grows, since most sources never fire on most CPUs.
type interrupts struct {
	builder *recording.Builder
	name    string
	perCPU  bool

	// columns holds the CPU of each column. Offline CPUs have none.
	columns, lastColumns []int
	// lastColumn maps a column to the same CPU's in the last reading, or to -1.
	lastColumn []int
	rows       map[string]*interruptRow
	totals     map[interruptKey]*interruptTotal
	grown      []*interruptTotal
	reading    int

	values []uint64
	key    []byte
}

type interruptRow struct {
	source string
	last   []uint32 // the kernel keeps 32 bits for each CPU
	seen   int
}

type interruptKey struct {
	source string
	cpu    int
}

// An interruptTotal merges the rows that share a source's name into one count.
type interruptTotal struct {
	id      recording.SeriesID
	pending uint64
}

func newInterrupts(builder *recording.Builder, name string, cpus int) *interrupts {
	return &interrupts{
		builder: builder, name: name, perCPU: cpus <= perCPULimit,
		rows: map[string]*interruptRow{}, totals: map[interruptKey]*interruptTotal{},
	}
}

func (t *interrupts) parse(text []byte, slice *recording.Slice) {
	t.reading++
	line, text := kfile.Line(text[max(bytes.Index(text, []byte("CPU")), 0):])
	t.parseHeader(line)
	for len(text) > 0 && len(t.columns) > 0 {
		line, text = kfile.Line(text)
		t.parseRow(line)
	}
	maps.DeleteFunc(t.rows, func(_ string, row *interruptRow) bool { return row.seen != t.reading })
	for _, total := range t.grown {
		slice.Counts = append(slice.Counts, recording.Count{Series: total.id, Value: total.pending})
		total.pending = 0
	}
	t.grown = t.grown[:0]
}

func (t *interrupts) parseHeader(line []byte) {
	t.lastColumns, t.columns, t.lastColumn = t.columns, t.lastColumns[:0], t.lastColumn[:0]
	for word, rest := kfile.Word(line); len(word) > 0; word, rest = kfile.Word(rest) {
		number, _, ok := kfile.Number(bytes.TrimPrefix(word, []byte("CPU")))
		if !ok || number >= cpuNumberLimit {
			break
		}
		column, found := slices.BinarySearch(t.lastColumns, int(number))
		if !found {
			column = -1
		}
		t.columns, t.lastColumn = append(t.columns, int(number)), append(t.lastColumn, column)
	}
}

func (t *interrupts) parseRow(line []byte) {
	label, rest, _ := bytes.Cut(line, []byte(":"))
	label = bytes.TrimSpace(label)
	if len(label) == 0 || bytes.EqualFold(label, []byte("ERR")) || string(label) == "MIS" {
		return // these count errors, for the whole machine
	}
	t.values = t.values[:0]
	for range t.columns {
		value, after, ok := kfile.Number(rest)
		if !ok {
			return
		}
		t.values, rest = append(t.values, value), after
	}
	description := bytes.TrimSpace(rest)
	// A label alone is not unique: POWER has two rows called LOC.
	t.key = append(append(append(t.key[:0], label...), ':'), description...)
	row := t.rows[string(t.key)]
	switch {
	case row == nil:
		row = &interruptRow{source: sourceName(label, description)}
		t.rows[string(t.key)] = row
	case row.seen == t.reading:
		return // a row comes twice if the table shifts between two pages of a reading
	default:
		t.countRow(row)
	}
	row.seen, row.last = t.reading, slices.Grow(row.last[:0], len(t.values))
	for _, value := range t.values {
		row.last = append(row.last, uint32(value))
	}
}

func (t *interrupts) countRow(row *interruptRow) {
	var sum uint64
	for i, value := range t.values {
		if t.lastColumn[i] < 0 {
			continue
		}
		growth := kfile.Growth(uint64(row.last[t.lastColumn[i]]), uint64(uint32(value)))
		if t.perCPU {
			t.add(interruptKey{row.source, t.columns[i]}, growth)
		} else {
			sum += growth
		}
	}
	t.add(interruptKey{row.source, allCPUs}, sum)
}

func (t *interrupts) add(key interruptKey, growth uint64) {
	if growth == 0 {
		return
	}
	total := t.totals[key]
	if total == nil && len(t.totals) >= seriesLimit {
		key = interruptKey{"other", allCPUs}
		total = t.totals[key]
	}
	if total == nil {
		cpu := "all"
		if key.cpu != allCPUs {
			cpu = strconv.Itoa(key.cpu)
		}
		total = &interruptTotal{id: t.builder.Series(t.name, key.source+"@"+cpu)}
		t.totals[key] = total
	}
	if total.pending == 0 {
		t.grown = append(t.grown, total)
	}
	total.pending += growth
}

// sourceName returns the handlers' names for a numbered row, and else the label.
// Two spaces or more part the handlers from the chip and the trigger.
func sourceName(label, description []byte) string {
	if _, _, numbered := kfile.Number(label); !numbered || len(description) == 0 {
		return string(label)
	}
	if gap := bytes.LastIndex(description, []byte("  ")); gap >= 0 {
		description = description[gap+2:]
	}
	return string(description)
}
