package selection

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"lull/internal/text/owner"
	"lull/recording"
)

// narrow returns runs whose workload is the threads that were asked for. The others stay as outsiders, so paths still lead to them.
func (sel Selection) narrow(runs []*recording.Run) ([]*recording.Run, error) {
	if sel.Process == "" && sel.Unit == "" && sel.Thread == "" {
		return runs, nil
	}
	narrowed := make([]*recording.Run, len(runs))
	for i, run := range runs {
		kept := map[recording.Thread]bool{}
		for _, thread := range run.Threads {
			if !thread.Outside {
				kept[thread] = true
			}
		}
		for _, f := range sel.filters(run) {
			if err := f.apply(kept); err != nil {
				return nil, err
			}
		}
		narrowed[i] = run.SelectThreads(func(t *recording.Thread) bool { return kept[*t] }, func(s recording.Series) bool { return s.Name != recording.DeclaredWork })
		narrowed[i].Command, narrowed[i].Work, narrowed[i].Usage, narrowed[i].Listens = nil, nil, nil, run.Listens && !run.Machine
		narrowed[i].Target = strings.Join(slices.DeleteFunc([]string{sel.Unit, sel.Process, sel.Thread}, func(s string) bool { return s == "" }), ", ") +
			", within " + cmp.Or(run.Target, strings.Join(run.Command, " "))
		for n := range narrowed[i].Phases {
			narrowed[i].Phases[n].Work = nil
		}
	}
	return narrowed, nil
}

// A filter keeps the threads that have a wanted name. The first of a thread's names is the one to offer.
type filter struct {
	kind, kinds, wanted string
	names               func(*recording.Thread) []string
}

// commLength is the most of a name that the kernel keeps.
const commLength = 15

func (sel Selection) filters(run *recording.Run) []filter {
	short := func(name string) string { return name[:min(len(name), commLength)] }
	return []filter{
		{"unit", "units", sel.Unit, func(t *recording.Thread) []string {
			cgroup := cmp.Or(t.Cgroup, run.Threads[t.Leader].Cgroup)
			unit := owner.Of(cgroup)
			return []string{unit, strings.TrimSuffix(unit, ".service"), cgroup}
		}},
		{"process", "processes", short(sel.Process), func(t *recording.Thread) []string {
			return []string{cmp.Or(run.Threads[t.Leader].Process, t.Process, t.Name), strconv.Itoa(t.PID)}
		}},
		{"thread", "threads", short(sel.Thread), func(t *recording.Thread) []string { return []string{t.Name, strconv.Itoa(t.TID)} }},
	}
}

func (f filter) apply(kept map[recording.Thread]bool) error {
	if f.wanted == "" {
		return nil
	}
	others := map[string]bool{}
	for thread := range kept {
		if names := f.names(&thread); !slices.Contains(names, f.wanted) {
			others[names[0]] = true
			delete(kept, thread)
		}
	}
	if len(kept) == 0 {
		return fmt.Errorf("there is no %s %q: %s", f.kind, f.wanted, Offer(f.kinds, slices.Sorted(maps.Keys(others))))
	}
	return nil
}
