package checks

import (
	"slices"

	"lull/analyze/cause"
	"lull/analyze/internal/roots"
	"lull/analyze/internal/threshold"
)

var (
	diskBoundCauses = []cause.Cause{cause.Read, cause.Write, cause.Sync, cause.Queue, cause.DirtyLimit, cause.Paging, cause.Memory}
	pagingCauses    = []cause.Cause{cause.Paging}
	// waitsForOthers are the waits behind which anything can hide, if the path ends in them.
	waitsForOthers = []cause.Cause{cause.Network, cause.Pipe, cause.FUSE}
)

// beyondWorkload keeps a check of the workload from clearing a suspect that may hold up those that it waits for.
func beyondWorkload(own check, causes []cause.Cause) check {
	return func(e evidence) (verdict, figures string) {
		if verdict, figures = own(e); verdict != RuledOut {
			return verdict, figures
		}
		theirs := e.rootWeight(func(r *roots.Root) bool {
			return (r.Outside() || r.KernelServer() != "") && slices.Contains(causes, r.Cause)
		})
		unseen := e.rootWeight(func(r *roots.Root) bool { return !r.ForWork && (r.Lost || slices.Contains(waitsForOthers, r.Cause)) })
		switch {
		case theirs >= threshold.Noticeable:
			return Unknown, "such waits of other programs are " + e.part(min(theirs, 1))
		case theirs+unseen >= threshold.Noticeable:
			return Unknown, e.part(min(theirs+unseen, 1)) + " is waits for something that was not seen"
		}
		return verdict, figures
	}
}
