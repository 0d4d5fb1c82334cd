//go:build linux

package cases

import (
	"testing"

	"lull/analyze/cause"
	"lull/test/lab"
)

func TestLimits(t *testing.T) {
	io, quota := anyOf(cause.IOLimit), anyOf(cause.Quota)
	judge(t, []slowdown{
		{name: "read-bytes", stage: limitedDirectReads, top: io, says: words("limit:", "16777216"), never: words("device-slower"), twice: true},
		{name: "read-bytes-buffered", long: true, stage: limitedCksum, top: io, says: words("limit:", "16777216")},
		{name: "read-iops", long: true, stage: tarAtAnIOPSLimit, top: io, says: words("limit:", "300 requests/s")},
		{name: "write-bytes", stage: limitedWrites, top: io, says: words("limit:", "16777216")},
		{name: "write-iops", stage: commitsAtAnIOPSLimit, top: io, says: words("limit:", "100 requests/s")},
		{name: "cpu", long: true, stage: gzipAtAQuota, top: quota, says: words("limit:", "0.20 CPUs"), never: words("neighbour")},
		{name: "cpu-ancestor", stage: pipelineBelowAQuota, top: quota, says: words("limit:", "0.20 CPUs"), never: words("neighbour")},
		// Each evicted page is reclaimed, allocated and read again, and the disk's speed decides which costs most.
		{name: "memory-ancestor", stage: rereadsBelowAMemoryLimit, top: anyOf(cause.Read, cause.Reclaim, cause.GetPages, cause.Memory), says: words("limit:", "cache-thrash:")},
	})
}

// limited puts a command in a cgroup, whose limit on the healthy side is too high to matter.
func limited(t *testing.T, slow bool, disk *lab.Volume, kind string, perSecond int64, argv []string) []string {
	return lab.Cgroup(t, "io").LimitIO(disk.Number, kind, pick(slow, perSecond*4096, perSecond)).Inside(argv...)
}

func limitedDirectReads(t *testing.T, slow bool) []string {
	disk := lab.Disk(t, "")
	return limited(t, slow, disk, "rbps", 16*mib, command(t, "dd if=%s of=/dev/null iflag=direct bs=128k count=128", disk.Device))
}

func limitedCksum(t *testing.T, slow bool) []string {
	disk := lab.Disk(t, "xfs")
	return limited(t, slow, disk, "rbps", 16*mib, command(t, "cksum %s", disk.File("data", 16*mib)))
}

func tarAtAnIOPSLimit(t *testing.T, slow bool) []string {
	disk := lab.Disk(t, "ext4")
	top := tree(t, disk, 300, 16<<10)
	remount(t, disk)
	return limited(t, slow, disk, "riops", 300, command(t, "tar -C %s -cf /dev/zero .", top))
}

// Under cgroup v1 a limit holds only the writes that the program itself sends to the disk, as fsync does.
func limitedWrites(t *testing.T, slow bool) []string {
	disk := lab.Disk(t, "ext4")
	return limited(t, slow, disk, "wbps", 16*mib, shell("cp %s %s/copy; sync %[2]s/copy", cached(t, 16*mib), disk.Mount))
}

func commitsAtAnIOPSLimit(t *testing.T, slow bool) []string {
	disk := lab.Disk(t, "xfs")
	return limited(t, slow, disk, "wiops", 100, command(t, "dd if=/dev/zero of=%s conv=notrunc oflag=dsync bs=16k count=50", disk.File("log", 4*mib)))
}

func quota(t *testing.T, slow bool) *lab.Group {
	group := lab.Cgroup(t, "cpu")
	// The weight does for a group what urgently does for a process.
	group.Set(pick(group.V2, "cpu.shares", "cpu.weight"), pick(group.V2, 100000, 10000))
	if slow {
		group.LimitCPU(0.2)
	}
	return group
}

func gzipAtAQuota(t *testing.T, slow bool) []string {
	return quota(t, slow).Inside(shell("exec gzip -1 <%s >/dev/null", cached(t, 6*mib))...)
}

func pipelineBelowAQuota(t *testing.T, slow bool) []string {
	return quota(t, slow).Child().Inside(shell("cat %s | gzip -1 | md5sum", cached(t, 6*mib))...)
}

func rereadsBelowAMemoryLimit(t *testing.T, slow bool) []string {
	file := coldFile(t, "ext4", 1024, 48*mib)
	return lab.Cgroup(t, "memory").LimitMemory(pick[int64](slow, 512*mib, 24*mib)).Child().Inside(command(t, "%s scan %s 16 read", compile(t, "load"), file)...)
}
