//go:build linux

// Package sampler gathers the facts around a workload.
package sampler

import (
	"lull/recording"
	"lull/sampler/internal/counters"
)

// A Sampler fills one run. Its methods are called from one goroutine.
type Sampler struct {
	builder  *recording.Builder
	counters *counters.Set
}

// New returns a sampler that writes to the builder's run.
func New(builder *recording.Builder) *Sampler { return &Sampler{builder: builder} }

// Start takes the first readings.
func (s *Sampler) Start() { s.counters = counters.Open(s.builder, "/proc") }

// Hint gives the workload's command line and working folder.
func (s *Sampler) Hint(args []string, dir string) {}

// Observe looks at processes of the workload.
func (s *Sampler) Observe(pids []int) {}

// Cut adds the counts to a slice that the tier has filled.
func (s *Sampler) Cut(slice *recording.Slice) { s.counters.Cut(slice, false) }

// Describe refreshes the run's Settings, Devices and Limits.
func (s *Sampler) Describe() {}

// Close releases the sampler's files.
func (s *Sampler) Close() {
	if s.counters != nil {
		s.counters.Close()
	}
}
