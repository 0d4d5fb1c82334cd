package measure

import (
	"slices"

	"lull/analyze/cause"
)

// CausesOf lists the causes of a group.
func CausesOf(group string) []cause.Cause {
	return slices.DeleteFunc(cause.All(), func(c cause.Cause) bool { return c.Group() != group })
}

// DiskCauses are the waits that a disk ends.
var DiskCauses = []cause.Cause{cause.Read, cause.Write, cause.Sync, cause.Queue}

// MemoryCauses are what a shortage of memory costs, and rereadCauses what reading evicted pages again does.
var (
	MemoryCauses = []cause.Cause{cause.Memory, cause.Reclaim, cause.Paging}
	RereadCauses = []cause.Cause{cause.Memory, cause.Reclaim, cause.Paging, cause.Read, cause.GetPages, cause.Block, cause.RunQueue, cause.CPUOther}
)
