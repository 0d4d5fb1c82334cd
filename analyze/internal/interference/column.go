package interference

import (
	"slices"

	"lull/analyze/internal/index"
	"lull/recording"
)

const reach = 3 // slices either way; a cgroup's period and a counter's lag fit within them

// A column has a value for each slice.
type column []float64

func (c column) at(slice int) float64 {
	if c == nil {
		return 0
	}
	return c[slice]
}

// near sums the values around a slice. The kernel's counters lag, and limits act in periods of their own.
func (c column) near(slice int) (sum float64) {
	for _, value := range c[max(0, slice-reach):min(len(c), slice+reach+1)] {
		sum += value
	}
	return sum
}

func (c *column) raiseTo(other column) {
	if *c == nil {
		*c = make(column, len(other))
	}
	for i, value := range other {
		(*c)[i] = max((*c)[i], value)
	}
}

func columnOf(r *index.Run, value func(slice int) float64) column {
	c := make(column, len(r.Slices))
	for i := range c {
		c[i] = value(i)
	}
	return c
}

// counter sums the series of a name that belong to of, or all of that name if of is "".
func counter(r *index.Run, name, of string, scale float64) (c column, measured bool) {
	wanted := make([]bool, len(r.Series))
	for id, series := range r.Series {
		wanted[id] = series.Name == name && (of == "" || series.Of == of)
	}
	return columnOf(r, func(i int) (sum float64) {
		for _, count := range r.Slices[i].Counts {
			if wanted[count.Series] {
				sum += float64(count.Value) * scale
			}
		}
		return sum
	}), slices.Contains(wanted, true)
}

// seconds sums the threads' times that match, long waits included.
func seconds(r *index.Run, match func(*recording.Time) bool) column {
	c := columnOf(r, func(i int) (sum float64) {
		for n := range r.Slices[i].Times {
			if t := r.Entry(i, n); match(t) {
				sum += t.Duration.Seconds()
			}
		}
		return sum
	})
	for n := range r.LongWaits {
		if p := &r.LongWaits[n]; match(&p.Wait) {
			for i := p.First; i < p.Last; i++ {
				c[i] += r.Slices[i].Length().Seconds()
			}
		}
	}
	return c
}

const nanosecond = 1e-9

func lengths(r *index.Run) column {
	return columnOf(r, func(i int) float64 { return max(r.Slices[i].Length(), 1).Seconds() })
}
