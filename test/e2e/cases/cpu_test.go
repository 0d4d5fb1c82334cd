//go:build linux

package cases

import (
	"testing"

	"lull/analyze/cause"
	"lull/test/lab"
)

func TestCPU(t *testing.T) {
	user := anyOf(cause.User)
	judge(t, []slowdown{
		{name: "copy", stage: readWhereAMappingDid, work: "4GiB", top: anyOf(cause.Copy)},
		{name: "getpages", stage: mapOnEachPass, work: "4GiB", top: anyOf(cause.GetPages)},
		// What a call costs most, its entry, its wrapper or its checks of the file, follows the CPU's mitigations.
		{name: "tiny-calls", stage: tinyCalls, top: anyOf(cause.Syscall, cause.User, cause.FS), says: words("small-requests:")},
		{name: "tar-gzip", stage: tarThroughGzip, top: user, says: words("bottleneck:", "gzip"), twice: true},
		{name: "rsync-compress", long: true, stage: rsyncCompressing, top: user, says: words("rsync")},
		{name: "xargs-forks", long: true, stage: aProcessForEachFile, top: anyOf(cause.GetPages)},
	})
}

func readWhereAMappingDid(t *testing.T, slow bool) []string {
	return command(t, "%s scan %s 64 %s", compile(t, "load"), cached(t, 64*mib), pick(slow, "map", "read"))
}

// Without readahead the pages are small, and each must be mapped by itself.
func mapOnEachPass(t *testing.T, slow bool) []string {
	file := coldFile(t, "ext4", 0, 8*mib)
	lab.Warm(t, file)
	return command(t, "%s scan %s 512 %s", compile(t, "load"), file, pick(slow, "map", "remap"))
}

func tinyCalls(t *testing.T, slow bool) []string {
	return command(t, "dd if=/dev/zero of=/dev/null iflag=count_bytes count=32M bs=%s", pick(slow, "128k", "32"))
}

func tarThroughGzip(t *testing.T, slow bool) []string {
	return shell("tar -cPf - %s | %s | wc -c", cached(t, 16*mib), pick(slow, "cat", "gzip"))
}

func rsyncCompressing(t *testing.T, slow bool) []string {
	file := cached(t, 24*mib)
	return command(t, "rsync %s %s %[2]s.copy", pick(slow, "", "--compress --compress-choice=zlib"), file)
}

// Each process reads its libraries, so the slow side moves more bytes for the same job.
func aProcessForEachFile(t *testing.T, slow bool) []string {
	return shell("find %s -type f | xargs -n %d cat >/dev/null", coldTree(t, "ext4", false, 500, 16<<10), pick(slow, 500, 1))
}
