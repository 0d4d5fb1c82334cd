//go:build linux

// Package sampler gathers the facts around a workload: the machine's counters,
// the limits of its cgroups, the disks that hold its data, and the settings of all of them.
//
// It needs no privilege and never fails. What cannot be read is left out of the run,
// with a note where that matters.
package sampler

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"lull/recording"
	"lull/sampler/internal/cgroups"
	"lull/sampler/internal/cmdline"
	"lull/sampler/internal/counters"
	"lull/sampler/internal/kfile"
	"lull/sampler/internal/mounts"
	"lull/sampler/internal/sockets"
	"lull/sampler/internal/storage"
)

// A Sampler fills one run. Its methods are called from one goroutine.
type Sampler struct {
	builder   *recording.Builder
	proc, sys string
	now       func() time.Duration

	mounts    *mounts.Table
	counters  *counters.Set
	cgroups   *cgroups.Set
	storage   *storage.Finder
	processes processes
	outsiders []*outsider
	asked     int // processes, for whether they listen
	sockets   *sockets.Table
	hardware  []recording.Setting
	ending    bool
}

// New returns a sampler that writes to the builder's run. It must be closed.
func New(builder *recording.Builder) *Sampler { return newAt(builder, "/proc", "/sys") }

func newAt(builder *recording.Builder, proc, sys string) *Sampler {
	began, table := time.Now(), mounts.Open(proc)
	return &Sampler{
		builder: builder, proc: proc, sys: sys,
		now:       func() time.Duration { return time.Since(began) },
		mounts:    table,
		counters:  &counters.Set{},
		cgroups:   cgroups.New(builder, table, sys),
		storage:   storage.New(builder, table, sys),
		processes: newProcesses(),
		sockets:   sockets.New(builder, proc),
	}
}

// Start takes the readings from which the first slice counts.
func (s *Sampler) Start() {
	s.counters.Close()
	s.counters = counters.Open(s.builder, s.proc)
}

// Hint gives the workload's command line and its working folder, which is the
// recorder's if dir is empty. It is best called before the command starts.
func (s *Sampler) Hint(args []string, dir string) {
	if !filepath.IsAbs(dir) {
		// Unlike os.Getwd, this does not ask the folder's file system.
		if own, err := os.Readlink(s.proc + "/self/cwd"); err == nil {
			dir = filepath.Join(own, dir)
		} else {
			dir = ""
		}
	}
	s.mounts.Refresh()
	// A command starts in the recorder's cgroups, and may be gone before it is seen there.
	s.cgroups.Place(&s.processes.unborn.member, kfile.Text(s.proc+"/self/cgroup"), false, s.now())
	s.processes.scheduling.inherit(args)
	for _, name := range cmdline.Names(args, dir) {
		if name.Kind == cmdline.Joined {
			s.cgroups.Expect(name.Path, s.now())
		} else {
			s.storage.Name(name)
		}
	}
}

// Count adds the growth of the machine's and the cgroups' counters to a slice that ends now.
func (s *Sampler) Count(slice *recording.Slice) {
	s.counters.Cut(slice, s.ending)
	s.cgroups.Cut(slice, s.now(), s.ending)
}

// Follow looks at some of the processes and disks that were active in a slice, which the tier has filled.
func (s *Sampler) Follow(slice *recording.Slice) {
	s.observeActive(slice)
	s.observeAwaited(slice)
	if run := s.builder.Run; run.Listens && !run.Machine && run.Tier != recording.TierEBPF {
		s.sockets.Cut(slice, s.ending)
	}
	s.storage.CountRequests(slice, func(t *recording.Thread) bool { return !t.Outside })
}

// Ending says that the next slice is the last, so that it leaves no counter for later.
func (s *Sampler) Ending() { s.ending = true }

// Describe replaces the run's Settings, Devices, Limits and Outsiders with all that is known by now.
func (s *Sampler) Describe() {
	s.DescribeWorkload()
	s.builder.Run.Settings = append(s.machineSettings(), s.builder.Run.Settings...)
}

// DescribeWorkload is Describe without the settings of the whole machine, which are half its cost.
func (s *Sampler) DescribeWorkload() {
	s.mounts.Refresh()
	devices, ofDevices := s.storage.Describe()
	limits, ofGroups := s.cgroups.Describe(devices, s.now())
	run := s.builder.Run
	run.Devices, run.Limits = devices, limits
	run.Settings = slices.Concat(s.processes.scheduling.settings(), ofGroups, ofDevices)
	run.Outsiders = s.describeOutsiders()
}

// LimitChanges counts the limits that have been found or have changed. It reads nothing, unlike Describe.
func (s *Sampler) LimitChanges() int { return s.cgroups.Changes }

// Close releases the sampler's files.
func (s *Sampler) Close() {
	s.counters.Close()
	s.cgroups.Close()
	s.mounts.Close()
}
