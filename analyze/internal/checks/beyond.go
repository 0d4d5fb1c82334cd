package checks

import (
	"slices"

	"lull/analyze/cause"
	"lull/analyze/internal/findings"
	"lull/analyze/internal/roots"
	"lull/analyze/internal/threshold"
)

var (
	diskBoundCauses = []cause.Cause{cause.Read, cause.Write, cause.Sync, cause.Queue, cause.DirtyLimit, cause.Paging, cause.Memory}
	// waitsForOthers are the waits behind which anything can hide, if the path ends in them.
	waitsForOthers = []cause.Cause{cause.Network, cause.Pipe, cause.FUSE}
)

// beyondWorkload keeps a check of the workload from clearing a suspect that may hold up those that it waits for.
// causes are the suspect's own, and hiding those of the waits behind which it may be.
func beyondWorkload(own check, causes, hiding []cause.Cause) check {
	return func(e evidence) (verdict string, figures findings.Phrase) {
		if verdict, figures = own(e); verdict != RuledOut {
			return verdict, figures
		}
		theirs := e.rootWeight(func(r *roots.Root) bool {
			return (r.Outside() || r.KernelServer() != "" || hiding == nil) && slices.Contains(causes, r.Cause)
		})
		unseen := e.rootWeight(func(r *roots.Root) bool {
			return !r.ForWork && (r.Lost && hiding != nil || slices.Contains(hiding, r.Cause))
		})
		switch {
		case theirs >= threshold.Noticeable:
			return Unknown, say("check.others", "part", e.part(min(theirs, 1)))
		case theirs+unseen >= threshold.Noticeable:
			return Unknown, say("check.unseen", "part", e.part(min(theirs+unseen, 1)))
		}
		return verdict, figures
	}
}
