package doc

import (
	"fmt"
	"strconv"
	"strings"

	"lull/analyze"
	"lull/internal/text/units"
	"lull/recording"
)

// maxSources bounds the interrupt sources that are named.
const maxSources = 3

// Evidence describes the machine, the disks and the latency of one run.
func Evidence(report *analyze.Report) []Section {
	var disks, latency []string
	for _, disk := range report.Disks {
		disks = append(disks, describeDisk(disk))
	}
	for _, point := range report.Latency {
		latency = append(latency, percentileName(point)+" "+units.Seconds(point.Seconds))
	}
	return filled([]Section{
		{Label: "Machine", Items: describeMachine(report.Machine)},
		{Label: "Disk", Items: disks},
		{Label: "Latency", Items: appendText(nil, strings.Join(latency, ", "))},
	})
}

func percentileName(point analyze.Percentile) string {
	if point.Percent == 100 {
		return "max"
	}
	return "p" + strconv.FormatFloat(point.Percent, 'f', -1, 64)
}

func describeMachine(m *analyze.Machine) []string {
	if m == nil {
		return nil
	}
	count := fmt.Sprintf("%d CPUs", m.CPUs)
	if m.CPUs == 1 {
		count = "1 CPU"
	}
	times := fmt.Sprintf("%s: %s idle, %s iowait, %s system, %s user, %s irq", count, units.Percent(m.Idle),
		units.Percent(m.IOWait), units.Percent(m.System), units.Percent(m.User), units.Percent(m.IRQ))
	if m.Steal > 0 {
		times += ", " + units.Percent(m.Steal) + " steal"
	}
	var sources []string
	for _, source := range m.Interrupts[:min(maxSources, len(m.Interrupts))] {
		sources = append(sources, source.Name+" "+units.Number(source.PerSecond))
	}
	rates := units.Rate(m.InterruptsPerSecond, "interrupts")
	if len(sources) > 0 {
		rates += " (" + strings.Join(sources, ", ") + ")"
	}
	return []string{times, rates + ", " + units.Rate(m.SwitchesPerSecond, "switches")}
}

func describeDisk(disk analyze.Disk) string {
	var parts []string
	add := func(value float64, text string) {
		if value > 0 {
			parts = append(parts, text)
		}
	}
	add(disk.ReadBytes, "read "+units.Amount(disk.ReadBytes, recording.UnitBytes))
	add(disk.WriteBytes, "wrote "+units.Amount(disk.WriteBytes, recording.UnitBytes))
	if disk.Flushes == 1 {
		add(1, "1 flush")
	} else {
		add(disk.Flushes, units.Amount(disk.Flushes, "flushes"))
	}
	add(disk.Requests, fmt.Sprintf("%s requests of %s taking %s", units.Number(disk.Requests), units.Size(disk.MeanBytes), units.Seconds(disk.MeanLatency)))
	add(disk.Busy, fmt.Sprintf("busy %s at depth %.1f", units.Percent(disk.Busy), disk.Depth))
	if len(parts) == 0 {
		return disk.Name + ": no requests"
	}
	return disk.Name + ": " + strings.Join(parts, ", ")
}

func overlapTable(overlap *analyze.Overlap) *Table {
	if overlap == nil {
		return &Table{}
	}
	table := newTable("overlap", overlap.Disk+" busy", overlap.Disk+" idle")
	table.add("on a CPU", units.Percent(overlap.Both), units.Percent(overlap.CPUOnly))
	table.add("off the CPU", units.Percent(overlap.DiskOnly), units.Percent(overlap.Neither))
	return table
}

func threadTable(threads []analyze.ThreadLedger) *Table {
	table := newTable("thread", "tid", "weight")
	table.Columns = append(table.Columns, Column{"its own time", true})
	for _, thread := range threads {
		table.add(ThreadName(thread), strconv.Itoa(thread.TID), units.Percent(thread.Weight), leaders(thread.Ledger, 1))
		for i := 1; i < len(thread.Ledger) && thread.Ledger[i].Share >= minShare; i++ {
			table.add("", "", "", leaders(thread.Ledger[i:], 1))
		}
	}
	return table
}

func chainTable(chain []analyze.Link) *Table {
	table := &Table{Columns: []Column{{"process", true}, {"waited for", true}, {"in", true}, {"time", false}}}
	for _, link := range chain {
		table.add(link.Waiter, Waker(link), string(link.Cause), units.Seconds(link.Seconds))
	}
	return table
}

// ThreadName gives a thread's process, and its own name if that differs.
func ThreadName(thread analyze.ThreadLedger) string {
	if thread.Name == thread.Process || thread.Name == "" {
		return thread.Process
	}
	return thread.Process + "/" + thread.Name
}

// Waker names who ended a wait, and says if that was no part of the workload.
func Waker(link analyze.Link) string {
	if link.Outside {
		return link.Waker + " (outside)"
	}
	return link.Waker
}
