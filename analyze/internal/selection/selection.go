// Package selection takes a recording and a Selection, and gives groups of stretches: the repeats of
// each thing to be explained. A window is widened to whole slices, since nothing finer was recorded.
package selection

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"lull/analyze/internal/tally"
	"lull/recording"
)

// A Selection picks runs by label, phases by name and a window of each run. Its zero value picks all.
type Selection struct {
	Label, Phase string
	// From and To count from the start of each run. A To of 0 is the end.
	From, To time.Duration
	// Process, Unit and Thread narrow the workload to the threads of a process, by name or id; of a systemd
	// unit, container or cgroup; and with a name or id. Paths still lead into the others.
	Process, Unit, Thread string
}

// A Stretch is one repeat of what is analysed: a run, a phase or a window of either.
type Stretch struct {
	Run *recording.Run
	// Phase is nil for a whole run.
	Phase *recording.Phase
	// First and Last bound the slices; last is not included.
	First, Last int
	// Clipped is true if a window cut something off, so that totals declared for the whole do not apply.
	Clipped bool
}

// A Group is the repeats of one thing.
type Group struct {
	Name      string
	Stretches []Stretch
}

// A Selected is what a Selection picks: the runs as wholes, and their phases.
type Selected struct {
	Whole  Group
	Phases []Group
	// Labels lists the kinds of run, if there are several. Each is then a phase, and whole is the first.
	Labels []string
	Notes  []string
	// Untimed names the phases that have no figures since the recorder could not keep up with their marks.
	Untimed []string
}

// Apply returns what is picked, or an error that lists what could have been.
func (sel Selection) Apply(rec *recording.Recording) (*Selected, error) {
	runs, labels, err := sel.runs(rec)
	if err != nil {
		return nil, err
	}
	if runs, err = sel.narrow(runs); err != nil {
		return nil, err
	}
	picked := &Selected{}
	runs = picked.dropFailed(runs)
	if len(labels) > 1 {
		picked.Labels = labels
	}
	for _, run := range runs {
		if whole, ok := sel.stretch(run, nil); ok && run.Label == labels[0] {
			picked.Whole.Stretches = append(picked.Whole.Stretches, whole)
		}
		sel.addPhases(picked, run)
	}
	sel.noteUnmeasured(picked, runs)
	switch {
	case sel.Phase != "" && len(picked.Phases) == 0:
		return nil, sel.missingPhase(runs, picked.Notes)
	case sel.Phase != "" && len(picked.Labels) == 0:
		picked.Whole, picked.Phases = picked.Phases[0], nil
	case sel.Phase != "":
		picked.Whole = picked.Phases[0]
	case len(picked.Whole.Stretches) > 0:
	case sel.windowed():
		return nil, fmt.Errorf("nothing was recorded in that window: the run lasts from %v to %v",
			runs[0].Start().Round(time.Millisecond), runs[0].End().Round(time.Millisecond))
	case len(picked.Phases) > 0:
		picked.Whole = picked.Phases[0]
	default:
		return nil, errors.New(strings.Join(append([]string{"the recording holds no measured time."}, picked.Notes...), " "))
	}
	return picked, nil
}

// dropFailed leaves out the repeats that failed or were interrupted, where others of their kind succeeded.
func (s *Selected) dropFailed(runs []*recording.Run) []*recording.Run {
	succeeded := map[string]bool{}
	for _, run := range runs {
		succeeded[run.Label] = succeeded[run.Label] || run.ExitStatus != nil && *run.ExitStatus == 0
	}
	return slices.DeleteFunc(runs, func(run *recording.Run) bool {
		failed := succeeded[run.Label] && run.ExitStatus != nil && *run.ExitStatus != 0
		if failed {
			s.Notes = tally.AppendNew(s.Notes, fmt.Sprintf("A run that ended with status %d was left out.", *run.ExitStatus))
		}
		return failed
	})
}

func (sel Selection) windowed() bool { return sel.From > 0 || sel.To > 0 }

func (sel Selection) runs(rec *recording.Recording) (runs []*recording.Run, labels []string, err error) {
	if sel.From < 0 || sel.To < 0 || sel.To != 0 && sel.To <= sel.From {
		return nil, nil, fmt.Errorf("a window cannot go from %v to %v", sel.From, sel.To)
	}
	if rec == nil || len(rec.Runs) == 0 {
		return nil, nil, errors.New("the recording holds no run")
	}
	var all []string
	for _, run := range rec.Runs {
		all = tally.AppendNew(all, run.Label)
		if sel.Label == "" || run.Label == sel.Label {
			runs, labels = append(runs, run), tally.AppendNew(labels, run.Label)
		}
	}
	if len(runs) == 0 {
		return nil, nil, fmt.Errorf("no run is labelled %q: %s", sel.Label, Offer("labels", all))
	}
	if sel.windowed() && runs[0].Tier == recording.TierImported {
		return nil, nil, errors.New("imported figures have no timeline to take a window of")
	}
	return runs, labels, nil
}

func (sel Selection) addPhases(picked *Selected, run *recording.Run) {
	add := func(name string, s Stretch) {
		if len(picked.Labels) > 0 {
			name = strings.TrimSuffix(cmp.Or(run.Label, "unlabelled")+": "+name, ": ")
		}
		at := slices.IndexFunc(picked.Phases, func(g Group) bool { return g.Name == name })
		if at < 0 {
			at, picked.Phases = len(picked.Phases), append(picked.Phases, Group{Name: name})
		}
		picked.Phases[at].Stretches = append(picked.Phases[at].Stretches, s)
	}
	if whole, ok := sel.stretch(run, nil); ok && len(run.Phases) == 0 && len(picked.Labels) > 0 && sel.Phase == "" {
		add("", whole)
	}
	for i := range run.Phases {
		phase := &run.Phases[i]
		if sel.Phase != "" && phase.Name != sel.Phase {
			continue
		}
		if s, ok := sel.stretch(run, phase); ok && phase.Unmeasured == "" {
			add(phase.Name, s)
		}
	}
	if s, ok := profileApart(run); ok && cmp.Or(sel.Phase, "profile") == "profile" {
		add("profile", s)
	}
}

// stretch returns the whole slices of a run or phase that overlap the window.
func (sel Selection) stretch(run *recording.Run, phase *recording.Phase) (s Stretch, ok bool) {
	s = Stretch{Run: run, Phase: phase, Last: len(run.Slices)}
	if s.Imported() {
		return s, MeasuredSeconds(s) > 0
	}
	within := func(from, to time.Duration) {
		s.First = max(s.First, sort.Search(len(run.Slices), func(i int) bool { return run.Slices[i].End > from }))
		s.Last = min(s.Last, sort.Search(len(run.Slices), func(i int) bool { return run.Slices[i].Start >= to }))
	}
	if phase != nil {
		within(phase.Start, phase.End)
	}
	all := s.Last - s.First
	within(sel.From, cmp.Or(sel.To, run.End()))
	s.Clipped = s.Last-s.First < all
	return s, s.First < s.Last && run.Slices[s.Last-1].End > run.Slices[s.First].Start
}

func (sel Selection) missingPhase(runs []*recording.Run, notes []string) error {
	var names []string
	for _, run := range runs {
		for _, phase := range run.Phases {
			names = tally.AppendNew(names, phase.Name)
		}
	}
	switch {
	case len(notes) > 0:
		return errors.New(notes[0])
	case slices.Contains(names, sel.Phase):
		return fmt.Errorf("phase %q is not in that window", sel.Phase)
	}
	return fmt.Errorf("there is no phase %q: %s", sel.Phase, Offer("phases", names))
}

// Offer lists the names that could have been chosen.
func Offer(kind string, names []string) string {
	const most = 20
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" })
	if len(names) == 0 {
		return "the recording has no " + kind
	}
	if len(names) > most {
		return fmt.Sprintf("the first %s are %q", kind, names[:most])
	}
	return fmt.Sprintf("the %s are %q", kind, names)
}
