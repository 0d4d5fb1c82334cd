// Package result holds what the formats find, and makes runs of it.
package result

import (
	"cmp"
	"fmt"

	"lull/internal/importer/paste"
)

// The limits on what is read. docs/importing.md states them.
const (
	MaxMeasurements = 20_000
	MaxProfiles     = 256
	MaxRemarks      = 100  // notes or settings of a run; further ones are left out
	maxSeconds      = 6e8  // of all phases, or of one profile; a recording holds 20 years
	maxFigure       = 1e21 // any amount or rate
)

// A Document gathers what the formats find in one or more inputs.
type Document struct {
	File string
	paste.Context

	Measurements []*Measurement
	Profiles     []*Profile
	Warnings     []string
	Notes        []string // of every run
	tableBytes   int      // estimated memory of the profiles

	// Of the current input:
	In           *paste.Lines
	SizeAtBegin  int
	FirstLeftOut error
}

func (d *Document) Begin(file string) {
	d.File, d.SizeAtBegin, d.FirstLeftOut, d.In = file, d.Size(), nil, &paste.Lines{}
	d.Context = paste.Context{Command: paste.Command{Serial: d.Command.Serial + 1}, Position: d.Position + 1}
}

func (d *Document) Origin(format string) Origin {
	return Origin{File: d.File, Format: format, Context: d.Context}
}

// Measure adds a measurement for the caller to fill in.
func (d *Document) Measure(format, name string) *Measurement {
	m := &Measurement{Origin: d.Origin(format), Name: name}
	d.Measurements = append(d.Measurements, m)
	d.CheckSize()
	return m
}

// Last returns the latest measurement if it has the format and follows the current command.
func (d *Document) Last(format string) *Measurement {
	if n := len(d.Measurements); n > 0 {
		if m := d.Measurements[n-1]; m.Format == format && m.Command.Serial == d.Command.Serial {
			return m
		}
	}
	return nil
}

// Warn records a doubt about a line of the current input.
func (d *Document) Warn(line int, format string, args ...any) {
	d.Warnings = AppendRemark(d.Warnings, fmt.Sprintf("%s:%d: %s", d.File, line, fmt.Sprintf(format, args...)))
}

// LeaveOut skips a damaged result with a warning, since a mail often holds a
// mangled quotation beside sound results. It is an error if nothing else is read.
func (d *Document) LeaveOut(line int, format string, args ...any) {
	cause := fmt.Errorf(format, args...)
	d.Warn(line, "left out: %v", cause)
	if d.FirstLeftOut == nil {
		d.FirstLeftOut = paste.LineError{Line: line, Cause: cause}
	}
}

func (d *Document) Size() int { return len(d.Measurements) + len(d.Profiles) }

// Fail ends the reading of the input at its current line. It returns true, as a format does that took the line.
func (d *Document) Fail(cause error) bool {
	if d.In.Err == nil && d.In.Number > 0 {
		cause = paste.LineError{Line: d.In.Number, Cause: cause}
	}
	d.In.Err = cmp.Or(d.In.Err, cause)
	return true
}

// CheckSize fails if there are too many results.
func (d *Document) CheckSize() {
	if len(d.Measurements) > MaxMeasurements {
		d.Fail(paste.TooLarge(MaxMeasurements, "measurements"))
	} else if len(d.Profiles) > MaxProfiles {
		d.Fail(paste.TooLarge(MaxProfiles, "profiles"))
	}
}

// Check returns why reading failed, and refuses figures that a recording cannot hold. Its tests are written so that NaN fails them.
func (d *Document) Check() error {
	if d.CheckSize(); d.In.Err != nil {
		return d.In.Err
	}
	var total float64
	for _, m := range d.Measurements {
		total += m.Seconds + m.Facts[FactElapsed]
		sound := total < maxSeconds && m.Seconds >= 0 && (m.Work == nil || m.Work.Amount < maxFigure)
		for _, value := range m.Facts {
			sound = sound && value < maxFigure
		}
		if !sound {
			return fmt.Errorf("the figures of %q are out of range", m.Name)
		}
	}
	for _, p := range d.Profiles {
		if sound := p.Seconds() < maxSeconds && p.Weight < maxFigure; !sound {
			return fmt.Errorf("the %s profile's total is out of range", p.Format)
		}
	}
	return nil
}
