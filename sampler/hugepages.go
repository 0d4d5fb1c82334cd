//go:build linux

package sampler

import (
	"time"

	"lull/sampler/internal/kfile"
)

const (
	// Memory under leastKiB says nothing of huge pages. The kernel counts them by a walk of
	// all pages, during which the process cannot map memory, so one over mostKiB is not asked.
	leastKiB, mostKiB = 8 << 10, 1 << 20
	// After a walk, the next waits walkRest times as long as it took.
	walkRest = 500
)

// hugePages is what backs a process's memory, over all looks at it.
type hugePages struct {
	// disabled is set if it, or a parent, has turned transparent huge pages off with prctl.
	disabled bool
	// The looks found pages of hugetlbfs, mostly transparent huge pages, some of them, or none.
	reserved, most, some, none bool
	due                        time.Time
}

func (h *hugePages) look(folder string, status []byte) {
	if allowed, known := kfile.Field(status, "THP_enabled:"); known {
		h.disabled = allowed == 0
	}
	reserved, _ := kfile.Field(status, "HugetlbPages:")
	anonymous, _ := kfile.Field(status, "RssAnon:")
	resident, _ := kfile.Field(status, "VmRSS:")
	began := time.Now()
	if h.reserved = h.reserved || reserved > 0; h.due.IsZero() {
		h.due = began // the daemon and top take one look every few seconds, each with a new sampler, and so walk nothing
		return
	}
	if h.reserved || h.most || h.disabled || anonymous < leastKiB || resident > mostKiB || began.Before(h.due) {
		return
	}
	sums := kfile.OfMappings(folder, "smaps_rollup", 4096)
	h.due = began.Add(walkRest * time.Since(began))
	anonymous, _ = kfile.Field(sums, "Anonymous:")
	if huge, known := kfile.Field(sums, "AnonHugePages:"); known && anonymous >= leastKiB {
		h.most, h.some, h.none = 2*huge > anonymous, h.some || huge > 0, h.none || huge == 0
	}
}

// inUse is "" for a mix, so that two runs differ only if they clearly do.
func (h *hugePages) inUse() string {
	switch {
	case h.reserved:
		return "hugetlbfs"
	case h.most:
		return "transparent"
	case h.disabled:
		return "disabled"
	case h.none && !h.some:
		return "none"
	}
	return ""
}
