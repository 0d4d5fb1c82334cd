//go:build linux

package screen

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"lull/internal/live"
	"lull/internal/text/clock"
	"lull/internal/text/plain"
	"lull/internal/text/units"
	"lull/internal/top"
	"lull/recording"
)

const (
	barWidth = 20
	// figuresWidth is that of the columns between the name and the bar.
	figuresWidth = 28
	widestName   = 48
)

// Text returns a Snapshot as the list shows it, with nothing left out.
func Text(snapshot *top.Snapshot, width int) string {
	m := model{snapshot: snapshot, width: width, height: math.MaxInt32}
	var text strings.Builder
	for _, l := range append(m.header(), m.list()...) {
		text.WriteString(l.String() + "\n")
	}
	return text.String()
}

func (m *model) header() []line {
	s, machine := m.snapshot, m.snapshot.Machine
	if s.Tier == "" && len(s.Caveats) > 0 {
		return append([]line{toned(strong, "lull top")}, wrapped(s.Caveats[0], 0, m.width, 4)...)
	}
	cpus := fmt.Sprintf("%d: user %s, system %s, iowait %s, steal %s; busiest %s", machine.CPUs,
		units.Percent(machine.User), units.Percent(machine.System), units.Percent(machine.IOWait), units.Percent(machine.Steal), units.Percent(machine.BusiestCPU))
	var pressure, disks []string
	for _, resource := range []string{"cpu", "io", "memory"} {
		if share, measured := machine.Pressure[resource]; measured {
			pressure = append(pressure, resource+" "+units.Percent(share))
		}
	}
	for _, d := range machine.Disks {
		text := d.Name + " " + units.Percent(d.Busy) + " busy"
		for i, rate := range []float64{d.Read, d.Written} {
			if rate > 0 {
				text += []string{", r ", ", w "}[i] + units.Rate(rate, recording.UnitBytes)
			}
		}
		disks = append(disks, text)
	}
	title := fmt.Sprintf("%s, %s tier", s.Time.Format("15:04:05"), s.Tier)
	if !s.From.IsZero() {
		title = fmt.Sprintf("%s, %s tier", clock.Between(s.From, s.Time), s.Tier)
	} else if s.ByDaemon {
		title += ", from the daemon"
	}
	if s.Tier != recording.TierEBPF && s.From.IsZero() && !s.ByDaemon {
		title += " (ebpf, as root, follows waits to their roots)"
	}
	labelled := func(label, text string) line {
		return line{{cell(label, 10), strong}, {cell(text, m.width-10), normal}}
	}
	lines := []line{
		labelled("lull top", title), labelled("CPUs", cpus),
		labelled("Pressure", cmp.Or(strings.Join(pressure, ", "), "not measured by this kernel")), labelled("Disks", cmp.Or(strings.Join(disks, "; "), "idle")),
	}
	for _, caveat := range s.Caveats {
		lines = append(lines, wrapped(caveat, 0, m.width, 3)...)
	}
	if missed := live.MissedText(s.Missed); missed != "" {
		return append(lines, labelled("Warning", "rows may be wrong: "+missed))
	}
	return append(lines, nil)
}

// list gives each row a line of figures and its first root, which takes more lines where there is room.
func (m *model) list() []line {
	nameWidth := min(max(8, m.width-figuresWidth-barWidth-2), widestName)
	figures := func(name, pid, lost, throughput string) string {
		return fmt.Sprintf("%s %7s %5s %13s", cell(name, nameWidth), pid, lost, plain.Shorten(throughput, 13))
	}
	lines := []line{{{figures("NAME", "PID", "LOST", "THROUGHPUT") + "  ", strong}, {"█cpu ", running}, {"▓ready ", ready}, {"▒held", held}}}
	rows := m.rows()
	if m.snapshot.Tier == "" && len(m.snapshot.Caveats) > 0 {
		return nil
	} else if len(rows) == 0 && m.filter != "" {
		return append(lines, toned(normal, cell("No row matches "+m.filter+".", m.width)))
	} else if len(rows) == 0 && len(m.snapshot.Missed) > 0 {
		return append(lines, toned(normal, "Nothing that Lull saw is losing time."))
	} else if len(rows) == 0 {
		return append(lines, toned(normal, "Nothing is losing time."))
	}
	room, at := max(2, m.height-len(m.header())-len(lines)-2), m.cursor(rows)
	rootLines := min(max(1, room/len(rows)-1), 4)
	fit := room / (1 + rootLines)
	first := max(0, at-fit+1)
	shown := rows[first:min(len(rows), first+fit)]
	for i, row := range shown {
		name, throughput, emphasis := row.Name, "-", strong
		if row.Unit != "" && row.Key != row.Unit {
			name += " (" + row.Unit + ")"
		}
		if row.Throughput > 0 {
			throughput = rate(row)
		}
		if first+i == at {
			emphasis = chosen
		}
		lines = append(lines, append(line{{figures(name, pidOf(row), units.Percent(row.Lost), throughput), emphasis}, {"  ", normal}}, bar(row.Split)...))
		lines = append(lines, wrapped(m.against(row)+requests(row)+firstRoot(row), 2, m.width, rootLines)...)
	}
	more := len(rows) - len(shown)
	if m.filter == "" {
		more += m.snapshot.Unlisted
	}
	if more > 0 {
		lines = append(lines, toned(faint, fmt.Sprintf("and %d more", more)))
	}
	return lines
}

func rate(row top.Row) string {
	return units.Rate(row.Throughput, strings.Replace(row.WorkUnit, "requests", "req", 1))
}

func pidOf(row top.Row) string { return fmt.Sprint(row.PID) }

func firstRoot(row top.Row) string {
	if len(row.Roots) == 0 {
		return "unknown"
	}
	return strings.TrimPrefix(row.Roots[0].Text, row.Name+": ")
}

// requests opens a row's root with the requests that are stuck, or else with a server's latency.
func requests(row top.Row) string {
	r := row.Requests
	if r == nil {
		return ""
	}
	noun := map[string]string{"server": "request", "client": "call"}[r.Role]
	switch stuck := math.Round(r.Waiting); {
	case stuck == 1:
		return fmt.Sprintf("1 %s has had no reply for %s; ", noun, units.Seconds(r.Oldest))
	case stuck > 1:
		return fmt.Sprintf("%s %ss have had no reply for up to %s; ", units.Number(stuck), noun, units.Seconds(r.Oldest))
	case r.Role == "server":
		return fmt.Sprintf("requests take %s, with %s open; ", units.Seconds(r.Mean), units.Number(r.Open))
	}
	return ""
}

// against opens a row's root with its throughput at the baseline.
func (m *model) against(row top.Row) string {
	if base, found := m.baseOf(row); found && base.Throughput > 0 && base.WorkUnit == row.WorkUnit {
		return "was " + rate(base) + "; "
	}
	return ""
}

// bar has a glyph for each part, so that it reads without colour.
func bar(s top.Split) (drawn line) {
	done := 0
	for i, upTo := range []float64{s.Running, s.Running + s.Ready, s.Running + s.Lost, 1} {
		end := max(done, int(math.Round(min(1, upTo)*barWidth)))
		drawn = append(drawn, piece{strings.Repeat([]string{"█", "▓", "▒", "·"}[i], end-done), []tone{running, ready, held, faint}[i]})
		done = end
	}
	return drawn
}
