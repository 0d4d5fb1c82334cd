package findings

import (
	"cmp"
	"fmt"
	"slices"

	"lull/analyze/action"
	"lull/analyze/cause"
	"lull/analyze/internal/compare"
	"lull/analyze/internal/ledger"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/roots"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
	"lull/internal/text/units"
)

func init() {
	register(rule{rank: 190, side: ofOutsiders, diff: ofOutsidersInChange})
	register(rule{rank: 191, side: queueAtLock, diff: serialised})
}

// ofSurroundings are the explainers that need no counter of the program itself.
var ofSurroundings = []explainer{cgroupLimits, dirtyLimit, memoryLimit, cpuNeighbours, DiskNeighbours, deviceCap, slowLayer, frequentSyncs}

// ofOutsiders says what holds back the programs that the workload waits for.
func ofOutsiders(s *measure.Side) (all []Finding) {
	for _, o := range s.Outsiders {
		for _, explain := range ofSurroundings {
			for _, f := range explain(o, nil) {
				if share := o.Share(f.Causes...); share >= threshold.Noticeable {
					f.Task, f.Text, f.Actions = o.Name, "For "+o.Name+": "+f.Text, savingAtMost(share, f.Actions)
					all = append(all, f)
				}
			}
		}
	}
	return all
}

func ofOutsidersInChange(c *compare.Comparison) []Finding {
	if c.Verdict != compare.Slower {
		return nil
	}
	return undoChanges(c, slices.DeleteFunc(ofOutsiders(c.Next), func(f Finding) bool { return c.RootShare(f.explains) < leastOfChange }))
}

func (f Finding) explains(r *roots.Root) bool {
	if f.About != nil {
		return !r.ForWork && f.About.Explains(r)
	}
	if r.ForWork || r.Outside() != (f.Task != "") || r.Outside() && r.Program().Name != f.Task {
		return false
	}
	return slices.Contains(f.Causes, r.Cause)
}

// ActionsOf returns the actions of the findings that explain a root.
func ActionsOf(r *roots.Root, found []Finding) (actions []action.Action) {
	for _, f := range found {
		for _, a := range f.Actions {
			if f.explains(r) && !slices.ContainsFunc(actions, func(known action.Action) bool { return known.Text == a.Text }) {
				actions = append(actions, a)
			}
		}
	}
	return actions
}

// RivalOf returns the program that a root's requests wait behind, or nil.
func RivalOf(r *roots.Root, found []Finding) *measure.Rival {
	if at := slices.IndexFunc(found, func(f Finding) bool { return f.Rival != nil && f.explains(r) }); at >= 0 {
		return found[at].Rival
	}
	return nil
}

// queueAtLock finds work that runs one piece at a time, because the rest waits for a lock. The path shows only the holder.
func queueAtLock(s *measure.Side) []Finding {
	locks := slices.DeleteFunc(tally.RankedBy(s.Locks, ledger.Lock.Key), func(l ledger.Lock) bool { return l.Futex })
	if !s.Can.Ticks || len(locks) == 0 || s.Locks[locks[0]] < s.Wall/2 {
		return nil
	}
	waiting := s.Locks[locks[0]] / s.Wall
	return []Finding{{
		ID: "bottleneck", Subject: cmp.Or(locks[0].Object, locks[0].Process), Causes: []cause.Cause{cause.Lock, tally.Ranked(s.Causes)[0]},
		Figures: []Figure{{"waiting", waiting, inCount}},
		Text:    fmt.Sprintf("The work is serialised: on average, %.1f tasks of %s wait for %s meanwhile.", waiting, locks[0].Process, locks[0].Phrase()),
		Actions: savingAtMost(waiting/(1+waiting), shortenLock()),
	}}
}

func serialised(c *compare.Comparison) []Finding {
	if c.Verdict != compare.Slower || !c.Serialised() {
		return nil
	}
	lock := c.Roots[0].Serial
	return []Finding{{
		ID: "bottleneck", Subject: cmp.Or(lock.Object, lock.Process), Causes: []cause.Cause{cause.Lock},
		Figures: []Figure{{"waited", c.Next.Locks[*lock], inSeconds}},
		Text:    fmt.Sprintf("The tasks of %s wait %s in all for %s.", lock.Process, units.Seconds(c.Next.Locks[*lock]), lock.Phrase()),
		Actions: savingAtMost(-c.ThroughputChange, inProgram("Hold the lock for less of the work, or split it.", "")),
	}}
}
