//go:build linux

package screen

import (
	"cmp"
	"slices"
	"strings"

	"lull/internal/top"
)

// An order sorts the rows. Ties stay in the order of time lost.
type order struct {
	name    string
	compare func(a, b top.Row) int
}

var orders = []order{
	{"time lost", func(a, b top.Row) int { return 0 }},
	{"throughput", func(a, b top.Row) int {
		return cmp.Or(cmp.Compare(a.WorkUnit, b.WorkUnit), cmp.Compare(b.Throughput, a.Throughput))
	}},
	{"CPU", func(a, b top.Row) int { return cmp.Compare(b.Running, a.Running) }},
	{"name", func(a, b top.Row) int { return cmp.Compare(a.Name, b.Name) }},
}

// A model is the state of the screen.
type model struct {
	width, height int
	// snapshot is the one that is shown, and newest differs from it during a pause.
	snapshot, newest, baseline *top.Snapshot

	order                            int
	filter, message                  string
	typing, paused, helps, byProcess bool
	// selected is the Key of the row at the cursor, or "" while the cursor stays at the top.
	selected string

	// opened is nil in the list. gone says that the snapshot no longer has it.
	opened *top.Row
	gone   bool
	page   page
	scroll int
	// steps is how many windows the latest key asks to move in time.
	steps int
}

func (m *model) take(snapshot *top.Snapshot) {
	if m.newest = snapshot; m.paused && m.snapshot != nil || snapshot == nil {
		return
	}
	if m.snapshot = snapshot; m.opened != nil {
		row, found := find(snapshot, func(row top.Row) bool { return row.Key == m.opened.Key })
		if m.gone = !found; found {
			m.opened = &row
		}
	}
}

func find(snapshot *top.Snapshot, match func(top.Row) bool) (row top.Row, found bool) {
	all := slices.Concat(snapshot.Rows, snapshot.Quiet)
	if at := slices.IndexFunc(all, match); at >= 0 {
		return all[at], true
	}
	return row, false
}

// baseOf finds a row in the baseline. One of the same name stands in for it if that one has gone, as after a restart.
func (m *model) baseOf(row top.Row) (base top.Row, found bool) {
	if m.baseline == nil {
		return base, false
	}
	if base, found = find(m.baseline, func(old top.Row) bool { return old.Key == row.Key }); found {
		return base, true
	}
	return find(m.baseline, func(old top.Row) bool {
		_, lives := find(m.snapshot, func(now top.Row) bool { return now.Key == old.Key })
		return old.Name == row.Name && !lives
	})
}

// rows returns those that pass the filter, in order.
func (m *model) rows() []top.Row {
	if m.snapshot == nil {
		return nil
	}
	rows := slices.DeleteFunc(slices.Clone(m.snapshot.Rows), func(row top.Row) bool {
		text := strings.Join([]string{row.Name, row.Unit, row.Cgroup, pidOf(row), firstRoot(row)}, "\n")
		return !strings.Contains(strings.ToLower(text), strings.ToLower(strings.TrimSpace(m.filter)))
	})
	slices.SortStableFunc(rows, orders[m.order].compare)
	return rows
}

// cursor returns the index of the selected row, or else of the first.
func (m *model) cursor(rows []top.Row) int {
	return max(0, slices.IndexFunc(rows, func(row top.Row) bool { return row.Key == m.selected }))
}

// bodyHeight is what the header and the last line leave.
func (m *model) bodyHeight() int { return m.height - 5 }

// view returns as many lines as the terminal has.
func (m *model) view() []line {
	var lines []line
	switch {
	case m.helps:
		for text := range strings.SplitSeq(help, "\n") {
			lines = append(lines, toned(normal, text))
		}
	case m.snapshot == nil:
		lines = []line{toned(strong, "lull top"), toned(normal, "Recording the first second…")}
	case m.opened != nil:
		heading, body := m.detail()
		m.scroll = max(0, min(m.scroll, len(body)-(m.height-3)))
		lines = append([]line{heading, nil}, body[min(m.scroll, len(body)):]...)
	default:
		lines = append(m.header(), m.list()...)
	}
	lines = append(lines, make([]line, m.height)...)[:max(0, m.height-1)]
	return append(lines, m.footer())
}

func (m *model) footer() line {
	var state []string
	if m.paused {
		state = append(state, "paused")
	}
	if m.filter != "" {
		state = append(state, "/"+m.filter)
	}
	if m.order != 0 {
		state = append(state, "by "+orders[m.order].name)
	}
	keys := "Enter open  s sort  / filter  p pause  b baseline  w save  ? help  q quit"
	switch {
	case m.typing:
		return toned(strong, cell("Filter: "+m.filter+"_", m.width))
	case m.message != "":
		return toned(strong, cell(m.message, m.width))
	case m.opened != nil:
		keys = "Tab page  ↑↓ scroll  Esc back  p pause  b baseline  w save  ? help  q quit"
	case m.snapshot != nil && !m.snapshot.From.IsZero():
		keys = "Enter open  [ ] earlier, later  / filter  b baseline  w save  ? help  q quit"
	}
	if len(state) == 0 {
		return toned(faint, keys)
	}
	return line{{cell(strings.Join(state, ", "), min(len(strings.Join(state, ", ")), m.width)), chosen}, {" " + keys, faint}}
}
