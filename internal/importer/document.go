package importer

import (
	"fmt"
	"slices"

	"lull/recording"
)

// A document gathers what the formats find in one or more inputs.
type document struct {
	file string
	surroundings

	measurements []*measurement
	rows         []*bonnieRow
	profiles     []*profile
	warnings     []string
	tableBytes   int // estimated memory of the profiles

	// Of the current input:
	sizeAtBegin  int
	firstLeftOut error
	lastFio      fioExecution
}

// An origin says where a result came from, and what the reader should know about it.
type origin struct {
	file, format string
	heading      string
	notes        []string
	settings     []recording.Setting
}

func (o *origin) note(sentence string) { o.notes = appendRemark(o.notes, sentence) }

func (o *origin) set(name, value string) {
	if value != "" {
		o.settings = appendRemark(o.settings, recording.Setting{Name: name, Value: printable(value)})
	}
}

func appendRemark[T comparable](list []T, item T) []T {
	if len(list) >= maxRemarks || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// A measurement becomes a phase.
type measurement struct {
	origin
	name string
	// details are added to the name if they tell it from another of that name.
	details []string
	command command
	timed   *measurement // the `time` result that was merged into this one

	seconds    float64
	work       *recording.Work
	usage      *recording.Usage
	latency    []recording.Percentile
	facts      map[string]float64
	unmeasured string
	exitStatus *int
}

func (m *measurement) fact(name string, value float64) {
	if m.facts == nil {
		m.facts = map[string]float64{}
	}
	m.facts[name] = value
}

// atRate sets the work, and the time that it takes at a rate per second.
func (m *measurement) atRate(amount float64, unit string, rate float64) {
	if rate <= 0 || amount <= 0 {
		m.unmeasured = "the rate was printed as 0"
		return
	}
	m.work, m.seconds = &recording.Work{Amount: amount, Unit: unit}, amount/rate
}

func (d *document) begin(file string) {
	d.file, d.sizeAtBegin, d.firstLeftOut, d.lastFio = file, d.size(), nil, fioExecution{}
	d.surroundings = surroundings{command: command{serial: d.command.serial + 1}}
}

func (d *document) origin(format string) origin {
	return origin{file: d.file, format: format, heading: d.heading}
}

// measure adds a measurement for the caller to fill in.
func (d *document) measure(format, name string) *measurement {
	m := &measurement{origin: d.origin(format), name: name, command: d.command}
	d.measurements = append(d.measurements, m)
	return m
}

// last returns the latest measurement if it has the format and follows the current command.
func (d *document) last(format string) *measurement {
	if n := len(d.measurements); n > 0 {
		if m := d.measurements[n-1]; m.format == format && m.command.serial == d.command.serial {
			return m
		}
	}
	return nil
}

// warn records a doubt about a line of the current input.
func (d *document) warn(line int, format string, args ...any) {
	d.warnings = appendRemark(d.warnings, fmt.Sprintf("%s:%d: %s", d.file, line, fmt.Sprintf(format, args...)))
}

// leaveOut skips a damaged result with a warning, since a mail often holds a
// mangled quotation beside sound results. It is an error if nothing else is read.
func (d *document) leaveOut(line int, format string, args ...any) {
	cause := fmt.Errorf(format, args...)
	d.warn(line, "left out: %v", cause)
	if d.firstLeftOut == nil {
		d.firstLeftOut = lineError{line, cause}
	}
}

func (d *document) size() int { return len(d.measurements) + len(d.rows) + len(d.profiles) }

func (d *document) checkSize() error {
	if len(d.measurements)+len(d.rows)*len(bonnieTests) > maxMeasurements {
		return tooLarge(maxMeasurements, "measurements")
	}
	if len(d.profiles) > maxProfiles {
		return tooLarge(maxProfiles, "profiles")
	}
	return nil
}

// check refuses figures that a recording cannot hold. Its tests are written so that NaN fails them.
func (d *document) check() error {
	measurements := slices.Clone(d.measurements)
	for _, row := range d.rows {
		measurements = append(measurements, row.measurements()...)
	}
	var total float64
	for _, m := range measurements {
		total += m.seconds + m.facts[factElapsed]
		sound := total < maxSeconds && m.seconds >= 0 && (m.work == nil || m.work.Amount < maxFigure)
		for _, value := range m.facts {
			sound = sound && value < maxFigure
		}
		if !sound {
			return fmt.Errorf("the figures of %q are out of range", m.name)
		}
	}
	for _, p := range d.profiles {
		if sound := p.seconds() < maxSeconds && p.weight < maxFigure; !sound {
			return fmt.Errorf("the %s profile's total is out of range", p.format)
		}
	}
	return d.checkSize()
}
