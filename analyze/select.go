package analyze

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"lull/recording"
)

// A stretch is one repeat of what is analysed: a run, a phase or a window of either.
type stretch struct {
	run *recording.Run
	// phase is nil for a whole run.
	phase *recording.Phase
	// first and last bound the slices; last is not included.
	first, last int
	// clipped is true if a window cut something off, so that totals declared for the whole do not apply.
	clipped bool
}

// A group is the repeats of one thing.
type group struct {
	name      string
	stretches []stretch
}

// A selected is what a Selection picks: the runs as wholes, and their phases.
type selected struct {
	whole  group
	phases []group
	// labels lists the kinds of run, if there are several. Each is then a phase, and whole is the first.
	labels []string
	notes  []string
}

func (sel Selection) apply(rec *recording.Recording) (*selected, error) {
	runs, labels, err := sel.runs(rec)
	if err != nil {
		return nil, err
	}
	picked := &selected{}
	runs = picked.dropFailed(runs)
	if len(labels) > 1 {
		picked.labels = labels
	}
	for _, run := range runs {
		if whole, ok := sel.stretch(run, nil); ok && run.Label == labels[0] {
			picked.whole.stretches = append(picked.whole.stretches, whole)
		}
		sel.addPhases(picked, run)
	}
	switch {
	case sel.Phase != "" && len(picked.phases) == 0:
		return nil, sel.missingPhase(runs, picked.notes)
	case sel.Phase != "" && len(picked.labels) == 0:
		picked.whole, picked.phases = picked.phases[0], nil
	case sel.Phase != "":
		picked.whole = picked.phases[0]
	case len(picked.whole.stretches) > 0:
	case sel.windowed():
		return nil, fmt.Errorf("nothing was recorded in that window: the run lasts from %v to %v",
			runs[0].Start().Round(time.Millisecond), runs[0].End().Round(time.Millisecond))
	case len(picked.phases) > 0:
		picked.whole = picked.phases[0]
	default:
		return nil, errors.New(strings.Join(append([]string{"the recording holds no measured time."}, picked.notes...), " "))
	}
	return picked, nil
}

// dropFailed leaves out the repeats that failed or were interrupted, where others of their kind succeeded.
func (s *selected) dropFailed(runs []*recording.Run) []*recording.Run {
	succeeded := map[string]bool{}
	for _, run := range runs {
		succeeded[run.Label] = succeeded[run.Label] || run.ExitStatus != nil && *run.ExitStatus == 0
	}
	return slices.DeleteFunc(runs, func(run *recording.Run) bool {
		failed := succeeded[run.Label] && run.ExitStatus != nil && *run.ExitStatus != 0
		if failed {
			s.notes = appendNew(s.notes, fmt.Sprintf("A run that ended with status %d was left out.", *run.ExitStatus))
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
		all = appendNew(all, run.Label)
		if sel.Label == "" || run.Label == sel.Label {
			runs, labels = append(runs, run), appendNew(labels, run.Label)
		}
	}
	if len(runs) == 0 {
		return nil, nil, fmt.Errorf("no run is labelled %q: %s", sel.Label, offer("labels", all))
	}
	if sel.windowed() && runs[0].Tier == recording.TierImported {
		return nil, nil, errors.New("imported figures have no timeline to take a window of")
	}
	return runs, labels, nil
}

func (sel Selection) addPhases(picked *selected, run *recording.Run) {
	add := func(name string, s stretch) {
		if len(picked.labels) > 0 {
			name = strings.TrimSuffix(cmp.Or(run.Label, "unlabelled")+": "+name, ": ")
		}
		at := slices.IndexFunc(picked.phases, func(g group) bool { return g.name == name })
		if at < 0 {
			at, picked.phases = len(picked.phases), append(picked.phases, group{name: name})
		}
		picked.phases[at].stretches = append(picked.phases[at].stretches, s)
	}
	if whole, ok := sel.stretch(run, nil); ok && len(run.Phases) == 0 && len(picked.labels) > 0 && sel.Phase == "" {
		add("", whole)
	}
	for i := range run.Phases {
		phase := &run.Phases[i]
		if sel.Phase != "" && phase.Name != sel.Phase {
			continue
		}
		if phase.Unmeasured != "" {
			picked.notes = appendNew(picked.notes, fmt.Sprintf("Phase %q has no figures: %s.", phase.Name, phase.Unmeasured))
		} else if s, ok := sel.stretch(run, phase); ok {
			add(phase.Name, s)
		}
	}
}

// stretch returns the whole slices of a run or phase that overlap the window.
func (sel Selection) stretch(run *recording.Run, phase *recording.Phase) (s stretch, ok bool) {
	s = stretch{run: run, phase: phase, last: len(run.Slices)}
	if run.Tier == recording.TierImported {
		return s, importedSeconds(s) > 0
	}
	within := func(from, to time.Duration) {
		s.first = max(s.first, sort.Search(len(run.Slices), func(i int) bool { return run.Slices[i].End > from }))
		s.last = min(s.last, sort.Search(len(run.Slices), func(i int) bool { return run.Slices[i].Start >= to }))
	}
	if phase != nil {
		within(phase.Start, phase.End)
	}
	all := s.last - s.first
	within(sel.From, cmp.Or(sel.To, run.End()))
	s.clipped = s.last-s.first < all
	return s, s.first < s.last && run.Slices[s.last-1].End > run.Slices[s.first].Start
}

func (sel Selection) missingPhase(runs []*recording.Run, notes []string) error {
	var names []string
	for _, run := range runs {
		for _, phase := range run.Phases {
			names = appendNew(names, phase.Name)
		}
	}
	switch {
	case len(notes) > 0:
		return errors.New(notes[0])
	case slices.Contains(names, sel.Phase):
		return fmt.Errorf("phase %q is not in that window", sel.Phase)
	}
	return fmt.Errorf("there is no phase %q: %s", sel.Phase, offer("phases", names))
}

// offer lists the names that could have been chosen.
func offer(kind string, names []string) string {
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

func appendNew[T comparable](items []T, item T) []T {
	if slices.Contains(items, item) {
		return items
	}
	return append(items, item)
}
