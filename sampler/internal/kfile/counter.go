//go:build linux

package kfile

import "lull/recording"

// A Counter turns successive readings of a kernel counter into the counts of a series.
// Its zero value is ready, and marks the series as measured at the first reading.
type Counter struct {
	id    recording.SeriesID
	last  uint64
	begun bool
}

// Begin sets the value from which growth is counted.
func (c *Counter) Begin(builder *recording.Builder, name, of string, value uint64) {
	*c = Counter{id: builder.Series(name, of), last: value, begun: true}
}

// Last returns the latest reading.
func (c *Counter) Last() uint64 { return c.last }

// Advance adds to a slice the growth since the last reading, times unit.
func (c *Counter) Advance(slice *recording.Slice, value, unit uint64) {
	if growth := Growth(c.last, value); growth != 0 {
		slice.Counts = append(slice.Counts, recording.Count{Series: c.id, Value: growth * unit})
	}
	c.last = value
}

// Observe is Begin at the first reading and Advance at the others.
func (c *Counter) Observe(builder *recording.Builder, slice *recording.Slice, name, of string, value, unit uint64) {
	if !c.begun {
		c.Begin(builder, name, of, value)
	}
	c.Advance(slice, value, unit)
}
