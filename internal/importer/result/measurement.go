package result

import (
	"math"
	"slices"
	"time"

	"lull/internal/importer/paste"
	"lull/recording"
)

// An Origin says where a result came from, and what the reader should know about it.
type Origin struct {
	File, Format string
	paste.Context
	// Caption stands on the result's own line.
	Caption  string
	Notes    []string
	Settings []recording.Setting
}

func (o *Origin) Note(sentence string) { o.Notes = AppendRemark(o.Notes, sentence) }

func (o *Origin) Set(name, value string) {
	if value != "" {
		o.Settings = AppendRemark(o.Settings, recording.Setting{Name: name, Value: paste.Printable(value)})
	}
}

func AppendRemark[T comparable](list []T, item T) []T {
	if len(list) >= MaxRemarks || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// A Measurement becomes a phase.
type Measurement struct {
	Origin
	Name string
	// Details are added to the name if they tell it from another of that name.
	Details []string
	// System labels the machine, kernel or setup that it is of.
	System string
	// InRow is true for a cell of a table whose rows are runs. Profile is set if it only stands for that among the results.
	InRow     bool
	Profile   *Profile
	captioned bool         // its name or system holds what the words above it say
	Timed     *Measurement // the `time` result that was merged into this one

	// Concurrent says that it ran at the same time as the measurement before it.
	Concurrent bool

	Seconds    float64
	Work       *recording.Work
	Usage      *recording.Usage
	Latency    []recording.Percentile
	Facts      map[string]float64
	Unmeasured string
	ExitStatus *int
}

func (m *Measurement) Fact(name string, value float64) {
	if m.Facts == nil {
		m.Facts = map[string]float64{}
	}
	m.Facts[name] = value
}

// Figure keeps a fact that is 0 where the input does not give it.
func (m *Measurement) Figure(name string, value float64) {
	if value > 0 {
		m.Fact(name, value)
	}
}

// Flag keeps a fact that holds or is not known to.
func (m *Measurement) Flag(name string, holds bool) {
	if holds {
		m.Fact(name, 1)
	}
}

// AtRate sets the work, and the time that it takes at a rate per second.
func (m *Measurement) AtRate(amount float64, unit string, rate float64) {
	if rate <= 0 || amount <= 0 {
		m.Unmeasured = "the rate was printed as 0"
		return
	}
	m.Work, m.Seconds = &recording.Work{Amount: amount, Unit: unit}, amount/rate
}

// Detail puts words around a value, unless that is empty.
func Detail(before, value, after string) string {
	if value == "" {
		return ""
	}
	return before + value + after
}

// FactElapsed is the elapsed time as `time` printed it.
const FactElapsed = "elapsed_seconds"

// Duration converts seconds, which it cuts to what a recording holds.
func Duration(seconds float64) time.Duration {
	return time.Duration(math.Round(min(seconds, maxSeconds) * 1e9))
}
