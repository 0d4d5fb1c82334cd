//go:build linux

package top

import (
	"cmp"
	"slices"
	"time"

	"lull/analyze"
	"lull/internal/surroundings"
	"lull/recording"
)

// A row is made of so many slices, which steadies it.
const slicesPerRow = 3

// A follower keeps the last few seconds of one subject.
type follower struct {
	// Row has only the subject's names.
	Row
	has          func(leader *recording.Thread) bool
	surroundings *surroundings.Surroundings
	windows      []*recording.Run
	// busy is the survey's figure, averaged over the last slices.
	busy float64
	// row is the last explanation, or nil. unexplained counts the slices since.
	row         *Row
	unexplained int
}

// take picks the subject's part out of the latest slice, which window holds alone.
func (f *follower) take(window *recording.Run) {
	f.surroundings.Cut(window, &window.Slices[0], f.has)
	part := f.surroundings.Pick(window, f.has)
	part.Target = f.Name
	f.unexplained++
	f.windows = append(f.windows[max(0, len(f.windows)-slicesPerRow+1):], part)
}

// look finds the surroundings, from which the next slice counts.
func (f *follower) look(window *recording.Run, anew bool) {
	if anew || f.surroundings.Outdated() {
		f.surroundings.Close()
		f.surroundings = surroundings.Find(window, &window.Slices[0], f.has)
	}
}

// present reports whether the subject had a process in the latest slice.
func (f *follower) present() bool {
	return len(f.windows) > 0 && slices.ContainsFunc(f.windows[len(f.windows)-1].Threads, func(t recording.Thread) bool { return !t.Outside })
}

func (f *follower) explain() (err error) {
	run, row := join(f.windows), f.Row
	row.Recording = &recording.Recording{Runs: []*recording.Run{run}}
	if row.Report, err = analyze.Explain(row.Recording, analyze.Options{}); err != nil {
		return err
	}
	row.Split, row.Roots = split(row.Report, run.Listens)
	if r := row.Report.Requests; r != nil {
		row.Requests = &Requests{Role: r.Role, Mean: r.Mean, Open: r.Open, Waiting: r.Waiting, Oldest: r.Oldest, Dormant: r.Dormant}
	}
	if row.WorkUnit = recording.UnitBytes; row.Report.Work.Source != "run" {
		row.Throughput, row.WorkUnit = row.Report.Throughput, row.Report.Work.Unit
	}
	if row.Requests != nil && row.Report.Requests.Count == 0 && row.WorkUnit == recording.UnitRequests {
		row.Throughput = 0 // the analysis counts the stuck ones, for want of others
	}
	f.row, f.unexplained = &row, 0
	return nil
}

func byTimeLost(a, b Row) int {
	return cmp.Or(cmp.Compare(max(b.Lost, b.RequestsLose), max(a.Lost, a.RequestsLose)), cmp.Compare(b.Running, a.Running), cmp.Compare(a.Key, b.Key))
}

// ageAt returns for how long a process had lived by an instant.
func ageAt(leader *recording.Thread, now time.Duration) time.Duration {
	return cmp.Or(leader.End, now) - leader.Start
}

// join returns nil if there are no windows.
func join(windows []*recording.Run) *recording.Run {
	var joiner recording.Joiner
	for _, window := range windows {
		joiner.Add(window)
	}
	return joiner.Run()
}
