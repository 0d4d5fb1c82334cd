package doc

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/internal/text/units"
)

const (
	// The short table appears where leastDiskShare of the time leads to a disk, with at most maxDeviceRows.
	leastDiskShare = 0.1
	maxDeviceRows  = 4
)

var diskCauses = []cause.Cause{cause.Read, cause.Write, cause.Sync, cause.Queue, cause.DirtyLimit, cause.Paging, cause.Block}

// A DeviceRow is one kind of request to one device, on one side or on two. A side that has none is nil.
type DeviceRow struct {
	// Label is indented by the device's depth in its stack.
	Label, Op string
	Devices   []*analyze.Device
	Requests  []*analyze.DeviceRequests
}

// DeviceRows returns each device's kind of request that took most time on the last side that has it, or all kinds.
func DeviceRows(devices [][]*analyze.Device, all bool) (rows []DeviceRow) {
	for _, sides := range devices {
		var ops []string
		seconds := map[string]float64{}
		var last *analyze.Device
		for _, d := range sides {
			if d == nil {
				continue
			}
			last = d
			for _, r := range d.Requests {
				if !slices.Contains(ops, r.Op) {
					ops = append(ops, r.Op)
				}
				seconds[r.Op] = max(seconds[r.Op], r.Count*r.Mean)
			}
		}
		if !all && len(ops) > 1 {
			ops = []string{slices.MaxFunc(ops, func(a, b string) int { return cmp.Compare(seconds[a], seconds[b]) })}
		}
		for _, op := range ops {
			row := DeviceRow{Label: deviceLabel(last), Op: op, Devices: sides, Requests: make([]*analyze.DeviceRequests, len(sides))}
			for i, d := range sides {
				if d == nil {
					continue
				}
				if at := slices.IndexFunc(d.Requests, func(r analyze.DeviceRequests) bool { return r.Op == op }); at >= 0 {
					row.Requests[i] = &d.Requests[at]
				}
			}
			rows = append(rows, row)
		}
	}
	return rows
}

// ReportDevices gives each device with its sides, for DeviceRows.
func ReportDevices(report *analyze.Report) (devices [][]*analyze.Device) {
	for i := range report.Devices {
		devices = append(devices, []*analyze.Device{&report.Devices[i]})
	}
	return devices
}

// DiffDevices is as ReportDevices, with the base first.
func DiffDevices(diff *analyze.Diff) (devices [][]*analyze.Device) {
	for _, d := range diff.Devices {
		devices = append(devices, []*analyze.Device{d.Base, d.New})
	}
	return devices
}

func deviceLabel(d *analyze.Device) string {
	label := strings.Repeat("  ", strings.Count(d.Role, "/lower")) + d.Name
	if d.Kind != "" && !strings.HasPrefix(d.Name, d.Kind) {
		label += " " + d.Kind
	}
	return label
}

// Figure writes one of a row's figures for each side, as "1 ms -> 9 ms". It is "" if no side has it.
func (r DeviceRow) Figure(write func(*analyze.Device, *analyze.DeviceRequests) string) string {
	texts, known := make([]string, len(r.Requests)), false
	for i, requests := range r.Requests {
		if requests != nil {
			texts[i] = write(r.Devices[i], requests)
		}
		known, texts[i] = known || texts[i] != "", cmp.Or(texts[i], "-")
	}
	if !known {
		return ""
	}
	return strings.Join(texts, " -> ")
}

// DeviceFigures are the columns of the table of devices, by their headings.
var DeviceFigures = map[string]func(*analyze.Device, *analyze.DeviceRequests) string{
	"requests": func(_ *analyze.Device, r *analyze.DeviceRequests) string { return units.Number(r.Count) },
	"mean":     func(_ *analyze.Device, r *analyze.DeviceRequests) string { return units.Seconds(r.Mean) },
	"median":   func(_ *analyze.Device, r *analyze.DeviceRequests) string { return ifKnown(r.Median, units.Seconds) },
	"p99":      func(_ *analyze.Device, r *analyze.DeviceRequests) string { return ifKnown(r.P99, units.Seconds) },
	"queued": func(_ *analyze.Device, r *analyze.DeviceRequests) string {
		return ifKnown(r.Queued, func(queued float64) string { return units.Percent(queued / r.Mean) })
	},
	"adds": func(d *analyze.Device, _ *analyze.DeviceRequests) string {
		if d.Adds == nil {
			return ""
		}
		return units.Percent(*d.Adds)
	},
}

func ifKnown(value float64, write func(float64) string) string {
	if value == 0 {
		return ""
	}
	return write(value)
}

// addDevices adds the short table where the reports' time leads to a disk, or else what detail asks for.
func (d *Document) addDevices(devices [][]*analyze.Device, detail Detail, reports ...*analyze.Report) {
	long := detail.Devices || detail.All
	rows := DeviceRows(devices, long)
	switch {
	case long && len(rows) == 0 && detail.Devices:
		d.addSections(Section{Label: "Devices", Items: []string{"No request of the workload to a block device was seen."}})
	case long:
		d.addTable(deviceTable(rows, "requests", "mean", "queued", "adds"))
		d.addTable(deviceTable(rows, "median", "p99"))
		for _, row := range DeviceRows(devices, detail.Devices) {
			d.addTable(deviceHistogram(row))
		}
	case !slices.ContainsFunc(reports, waitsForDisk) || len(rows) == 0:
	case rows[0].Figure(DeviceFigures["median"]) == "":
		d.addTable(deviceTable(rows[:min(len(rows), maxDeviceRows)], "mean", "adds"))
	case len(reports) > 1: // two figures a cell leave no room for more
		d.addTable(deviceTable(rows[:min(len(rows), maxDeviceRows)], "median", "p99", "adds"))
	default:
		d.addTable(deviceTable(rows[:min(len(rows), maxDeviceRows)], "median", "p99", "queued", "adds"))
	}
}

func waitsForDisk(report *analyze.Report) bool {
	var share float64
	for _, root := range report.Roots {
		if slices.Contains(diskCauses, root.Cause) {
			share += root.Share
		}
	}
	return share >= leastDiskShare
}

func deviceTable(rows []DeviceRow, figures ...string) *Table {
	table := newTable("device", append([]string{"op"}, figures...)...)
	table.Columns[1].Text = true
	for _, row := range rows {
		cells := []string{row.Label, row.Op}
		for _, heading := range figures {
			cells = append(cells, row.Figure(DeviceFigures[heading]))
		}
		table.add(cells...)
	}
	if table.dropEmptyColumns(); len(table.Columns) <= 2 {
		return &Table{}
	}
	return table
}

// deviceHistogram is a row's histogram. Its bars are the last side's.
func deviceHistogram(row DeviceRow) *Table {
	table := newTable(strings.TrimSpace(row.Label)+" "+row.Op+", from", "requests")
	if len(row.Requests) > 1 {
		table = newTable(table.Columns[0].Heading, "base", "new")
	}
	counts := map[float64][]float64{}
	for i, requests := range row.Requests {
		if requests == nil {
			continue
		}
		for _, bucket := range requests.Histogram {
			if counts[bucket.From] == nil {
				counts[bucket.From] = make([]float64, len(row.Requests))
			}
			counts[bucket.From][i] = bucket.Count
		}
	}
	last := len(row.Requests) - 1
	for _, from := range slices.Sorted(maps.Keys(counts)) {
		line := Row{Cells: []string{units.Seconds(from)}}
		for _, count := range counts[from] {
			line.Cells = append(line.Cells, units.Number(count))
		}
		if row.Requests[last] != nil {
			line.Bar = counts[from][last] / row.Requests[last].Count
		}
		table.Rows = append(table.Rows, line)
	}
	return table
}
