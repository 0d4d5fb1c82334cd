//go:build linux

package cases

import (
	"testing"

	"lull/analyze/cause"
)

func TestLowerTiers(t *testing.T) {
	judge(t, []slowdown{
		{name: "proc-readahead", tier: "proc", stage: cksumWithoutReadahead, top: anyOf(cause.Read), says: words("read_ahead_kb"), twice: true},
		{name: "proc-sqlite3", long: true, tier: "proc", stage: sqliteCommits("ext4"), top: commit},
		{name: "proc-tar-gzip", long: true, tier: "proc", stage: tarThroughGzip, top: anyOf(cause.User), says: words("gzip"), never: words("concurrency")},
		{name: "proc-io-limit", tier: "proc", stage: limitedDirectReads, top: anyOf(cause.IOLimit), says: words("limit:")},
		{name: "proc-quota", tier: "proc", stage: gzipAtAQuota, top: anyOf(cause.Quota), says: words("limit:")},
		// The writer may fill the queue's slots, or only lengthen the queue.
		{name: "proc-disk-writer", long: true, tier: "proc", stage: besideADiskUser("write"), top: anyOf(cause.Read, cause.Queue), says: words("neighbour:"), never: words("more-requests")},
		{name: "proc-sigstop", tier: "proc", stage: stoppedNowAndThen, top: anyOf(cause.Stopped)},
		{name: "perf-copy", tier: "perf", stage: readWhereAMappingDid, work: "4GiB", top: anyOf(cause.Copy)},
		{name: "perf-mmap", long: true, tier: "perf", stage: mappedAtRandom, top: anyOf(cause.Read), twice: true},
		{name: "perf-xargs-sync", long: true, tier: "perf", stage: childrenThatSync, top: commit},
		{name: "perf-think-time", tier: "perf", stage: pausesBetweenReads, top: anyOf(cause.Sleep)},
	})
}
