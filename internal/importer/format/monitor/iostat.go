package monitor

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"lull/internal/fact"
	"lull/internal/importer/paste"
	"lull/internal/importer/result"
	"lull/internal/importer/scan"
)

// maxDevices bounds the devices of one execution of iostat.
const maxDevices = 4096

// Iostat reads sysstat's iostat, plain and extended, by the names of its columns.
type Iostat struct {
	*session
	firstHeader string // which starts each report
	columns     []string
	nameLast    bool // as under --pretty
	names       []string
	devices     map[string]figures
}

var iostatBanner = regexp.MustCompile(`^\s*Linux \d\S+ \(\S+\)\s+\d`)

// iostatColumns gives the fact behind each column, and its unit.
var iostatColumns = map[string]struct {
	fact string
	unit float64
}{
	"r/s": {fact.DiskReads, 1}, "w/s": {fact.DiskWrites, 1}, "tps": {fact.IOPS, 1},
	"rkB/s": {fact.DiskReadBytes, scan.KiB}, "rMB/s": {fact.DiskReadBytes, scan.MiB}, "rsec/s": {fact.DiskReadBytes, 512},
	"wkB/s": {fact.DiskWriteBytes, scan.KiB}, "wMB/s": {fact.DiskWriteBytes, scan.MiB}, "wsec/s": {fact.DiskWriteBytes, 512},
	"kB_read/s": {fact.DiskReadBytes, scan.KiB}, "MB_read/s": {fact.DiskReadBytes, scan.MiB}, "Blk_read/s": {fact.DiskReadBytes, 512},
	"kB_wrtn/s": {fact.DiskWriteBytes, scan.KiB}, "MB_wrtn/s": {fact.DiskWriteBytes, scan.MiB}, "Blk_wrtn/s": {fact.DiskWriteBytes, 512},
	"kB/s": {allBytes, scan.KiB}, "MB/s": {allBytes, scan.MiB},
	"r_await": {fact.DiskReadWait, 1e-3}, "w_await": {fact.DiskWriteWait, 1e-3}, "await": {fact.DiskWait, 1e-3},
	"aqu-sz": {fact.DiskQueue, 1}, "avgqu-sz": {fact.DiskQueue, 1}, "%util": {fact.DiskBusy, 0.01},
}

const allBytes = "disk_bytes_per_second"

// waitsOf gives the requests that each mean time is of. A report weighs as much as it has of them.
var waitsOf = map[string]string{fact.DiskReadWait: fact.DiskReads, fact.DiskWriteWait: fact.DiskWrites, fact.DiskWait: fact.IOPS}

func (s *Iostat) Read(in *paste.Lines, doc *result.Document) bool {
	switch {
	case strings.Contains(in.Text, "Linux ") && iostatBanner.MatchString(in.Text):
		s.begin(doc, true)
		return true
	case strings.Contains(in.Text, "avg-cpu:"):
		s.readCPU(in, doc)
		return true
	case strings.Contains(in.Text, "Device") && s.readHeader(strings.Fields(in.Text), doc):
		return true
	case s.columns == nil:
		return false
	}
	return s.readRow(in, doc)
}

func (s *Iostat) begin(doc *result.Document, hasBanner bool) {
	s.Finish(doc)
	justTyped := strings.Contains(doc.Command.Text, "iostat") && (s.session == nil || s.origin.Command.Serial != doc.Command.Serial)
	*s = Iostat{session: newSession("iostat", doc), devices: map[string]figures{}}
	s.startsAtBoot = (hasBanner || justTyped) && !skipsBoot.MatchString(doc.Command.Text)
}

// heading counts the reports, each of which starts as the first did.
func (s *Iostat) heading(header string, doc *result.Document) {
	if s.ended(doc) {
		s.begin(doc, false)
	}
	if s.firstHeader = cmp.Or(s.firstHeader, header); s.firstHeader == header {
		s.reports++
	}
}

func (s *Iostat) readCPU(in *paste.Lines, doc *result.Document) {
	s.heading("avg-cpu", doc)
	names := strings.Fields(in.Text)[1:]
	if scan.IsBlank(in.Peek()) {
		in.Next()
	}
	values := strings.Fields(strings.ReplaceAll(in.Peek(), "%", ""))
	if len(values) != len(names) || !scan.All(values, scan.IsNumber) {
		return
	}
	in.Next()
	percent := map[string]float64{}
	for i, name := range names {
		percent[map[string]string{"%idle": "id", "%iowait": "wa", "%steal": "st"}[name]] = scan.Number(values[i])
	}
	s.addCPU(percent, s.atBoot())
}

func (s *Iostat) readHeader(fields []string, doc *result.Document) bool {
	at := slices.IndexFunc(fields, func(name string) bool { return name == "Device" || name == "Device:" })
	atEdge := at == 0 || at == len(fields)-1
	if !atEdge || !slices.ContainsFunc(fields, func(name string) bool { return iostatColumns[name].fact != "" || name == "d/s" }) {
		return false
	}
	s.heading(strings.Join(fields, " "), doc)
	s.columns, s.nameLast = slices.Delete(fields, at, at+1), at > 0
	return true
}

func (s *Iostat) readRow(in *paste.Lines, doc *result.Document) bool {
	fields := strings.Fields(in.Text)
	wrapped := len(fields) <= len(s.columns) && len(in.Peek()) < scan.MaxRowBytes
	if wrapped { // by a mail, or by iostat after a long name
		fields = append(fields, strings.Fields(in.Peek())...)
	}
	if len(fields) != len(s.columns)+1 {
		return false
	}
	name, cells := fields[0], fields[1:]
	if s.nameLast {
		name, cells = fields[len(cells)], fields[:len(cells)]
	}
	row, ok := s.parseRow(cells)
	if !ok || scan.IsNumber(name) {
		return false
	}
	if wrapped {
		in.Next()
	}
	if s.ended(doc) { // later rows, pasted under words of their own
		columns, nameLast := s.columns, s.nameLast
		s.begin(doc, false)
		s.columns, s.nameLast, s.reports = columns, nameLast, 1
	}
	if s.addRow(name, row); len(s.names) > maxDevices {
		doc.Fail(paste.TooLarge(maxDevices, "devices in iostat's output"))
	}
	return true
}

func (s *Iostat) parseRow(cells []string) (row map[string]float64, ok bool) {
	row = map[string]float64{}
	for i, cell := range cells {
		cell = strings.TrimSuffix(cell, "%")
		value, ok := scan.Scaled(cell, scan.KiB)
		if !ok {
			return nil, false
		}
		if column, known := iostatColumns[s.columns[i]]; known && scan.IsNumber(cell) {
			row[column.fact] = value * column.unit
		} else if known { // --human gives its own unit
			row[column.fact] = value
		}
	}
	if _, split := row[fact.DiskWait]; split && row[fact.IOPS] == 0 {
		row[fact.IOPS] = row[fact.DiskReads] + row[fact.DiskWrites]
	}
	for wait, requests := range waitsOf {
		if _, known := row[wait]; known {
			row[wait] *= row[requests]
		}
	}
	return row, true
}

func (s *Iostat) addRow(name string, row map[string]float64) {
	device := s.devices[name]
	if device == nil {
		name, device = strings.Clone(name), figures{}
		s.devices[name], s.names = device, append(s.names, name)
	}
	// Where grep has dropped the headers, a device that comes again starts a report.
	for key := range row {
		if seen := device[key]; seen != nil && (s.atBoot() || seen.count >= s.intervals()) {
			s.reports++
			break
		}
	}
	for key, value := range row {
		device.add(key, value, s.atBoot())
	}
}

func (s *Iostat) Finish(doc *result.Document) {
	if s.session == nil {
		return
	}
	first := true
	for _, name := range s.names {
		if s.measureDevice(name, !first, doc) {
			first = false
		}
	}
	if first && len(s.machine)+len(s.names) > 0 {
		s.measure("machine", 0, doc).Note("No device in iostat's output did any I/O.")
	}
}

var omitsIdle = regexp.MustCompile(`iostat.* -[a-zA-Z]*z`)

// measureDevice reports whether the device did anything.
func (s *Iostat) measureDevice(name string, concurrent bool, doc *result.Document) bool {
	device := s.devices[name]
	if omitsIdle.MatchString(s.origin.Command.Text) {
		for _, figure := range device {
			figure.count = s.intervals()
		}
	}
	means := device.means(s.atBoot())
	bytes := means[fact.DiskReadBytes] + means[fact.DiskWriteBytes] + means[allBytes]
	if bytes == 0 && means[fact.DiskBusy] < 0.01 {
		return false
	}
	for wait, requests := range waitsOf {
		if means[requests] > 0 && means[wait] > 0 {
			means[wait] = scan.Tidy(means[wait] / means[requests])
		} else {
			delete(means, wait)
		}
	}
	m := s.measure(name, bytes, doc)
	m.Concurrent = concurrent
	maps.Copy(m.Facts, means)
	main := fact.DiskReadBytes
	if means[fact.DiskWriteBytes] > means[main] {
		main = fact.DiskWriteBytes
	}
	m.Figure(fact.Spread, device[main].spread())
	return true
}
