//go:build linux && long

package cases

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"lull/analyze/cause"
	"lull/test/lab"
	"lull/test/lab/guest"
)

// The guest's disks. Those that QEMU slows down keep no data.
const (
	scsiDisk   = "/dev/sda"
	cappedDisk = "/dev/vdb"
)

var storageGuest = guest.Options{
	DiskMiB: 64, Timeout: 30 * time.Minute, Env: words("DM_DISABLE_UDEV=1", "MDADM_NO_UDEV=1"),
	Modules: words("scsi_debug dev_size_mb=64 delay=0", "dm_crypt", "crypto_null", "ecb", "xts", "raid1", "btrfs", "nfsd", "nfsv4"),
	QEMU: strings.Fields(`
		-drive if=virtio,driver=null-co,read-zeroes=on,size=64M,throttling.iops-total=120
		-drive if=none,id=fast,driver=null-co,read-zeroes=on,size=64M
		-drive if=none,id=slow,driver=null-co,read-zeroes=on,size=64M,latency-ns=80000000
		-device nvme-subsys,id=both -device nvme,id=first,serial=lull,subsys=both -device nvme,serial=lull,subsys=both
		-device nvme-ns,bus=first,drive=fast,nsid=1,shared=on -device nvme-ns,bus=first,drive=slow,nsid=2,shared=on`),
}

func TestLongStorageInGuests(t *testing.T) {
	if guest.Inside() {
		awaitFile(t, scsiDisk)
		measureDevices(t)
		judge(t, []slowdown{
			{name: "lvm", stage: readsFromAVolume, ends: anyOf(cause.Read), says: words("(group-data), mostly in sda", "confirmed: device-slower"), never: words("slow-layer")},
			{name: "crypt", stage: readsThroughACipher, chain: words("dd", "kworker"), ends: anyOf(cause.Block), says: words("slow-layer: The crypt layer")},
			{name: "mirror", stage: writesToAMirror, ends: anyOf(cause.Write), says: words("slow-layer: md0 waits for one of its devices, sda")},
			{name: "multipath", stage: readsOverTwoPaths, ends: anyOf(cause.Read), says: words("reads from nvme", "mostly in nvme", "confirmed: device-slower")},
			{name: "capped", stage: readsFromACappedDisk, ends: anyOf(cause.Read), says: words("plateau: vdb is busy and keeps to 120 requests/s")},
			{name: "nfs", stage: overNFS("dd if=%s of=/dev/null bs=4k iflag=direct"), top: anyOf(cause.Network), chain: words("nfsd"), ends: anyOf(cause.Read), says: words("reads from sda")},
			{name: "nfs-mapped", stage: overNFS("load scan %s 1 random"), work: "1ops", top: anyOf(cause.Network), chain: words("nfsd"), ends: anyOf(cause.Read), says: words("reads from sda")},
			{name: "dirty-v2", stage: dirtiesBelowMemoryMax, ends: anyOf(cause.DirtyLimit), says: words("follows its cgroup's size: memory.max")},
			{name: "dirty-v1", stage: dirtiesInVersion1, ends: anyOf(cause.DirtyLimit), says: words("vm.dirty_bytes is", "under cgroup v1"), never: words("cgroup's size")},
		})
		return
	}
	options := storageGuest
	options.Programs = words(lab.Binary(t), compile(t, "load"), compile(t, "passthrough"), "dd", "nice", "fio", "mkfs.btrfs", "lvm", "cryptsetup", "mdadm", "mkfs.ext4")
	guest.Tests(t, options, t.Name())
}

// script runs some lines now, and others when the test ends.
func script(t *testing.T, now, later string) {
	t.Helper()
	lab.Run(t, "sh", "-ec", now)
	t.Cleanup(func() { lab.Run(t, "sh", "-ec", later) })
}

// delaySCSI makes each request to scsiDisk take so many clock ticks, of 4 ms.
func delaySCSI(t *testing.T, ticks int) {
	const set = "until echo %d >/sys/bus/pseudo/drivers/scsi_debug/delay; do sleep 0.1; done" // refused while one is in flight
	script(t, fmt.Sprintf(set, ticks), fmt.Sprintf(set, 0))
}

func readsFromAVolume(t *testing.T, slow bool) []string {
	script(t, "lvm vgcreate group "+scsiDisk+"; lvm lvcreate -y -Zn -L 32M -n data group", "lvm vgremove -f group; lvm pvremove "+scsiDisk)
	delaySCSI(t, pick(slow, 0, 20))
	return command(t, "load fetch /dev/mapper/group-data 1 60")
}

// The emulated CPU has no AES instructions.
func readsThroughACipher(t *testing.T, slow bool) []string {
	cipher := pick(slow, "cipher_null-ecb", "aes-xts-plain64")
	script(t, "cryptsetup open --type plain --key-file /dev/urandom --key-size 512 --cipher "+cipher+" "+guest.ScratchDisk+" secret", "cryptsetup close secret")
	return command(t, "dd if=/dev/mapper/secret of=/dev/null bs=1M count=32 iflag=direct")
}

func writesToAMirror(t *testing.T, slow bool) []string {
	script(t, "mdadm --build /dev/md0 --level 1 --raid-devices 2 --assume-clean "+guest.ScratchDisk+" "+scsiDisk, "mdadm --stop /dev/md0")
	delaySCSI(t, pick(slow, 0, 20))
	return command(t, "dd if=/dev/zero of=/dev/md0 bs=16k count=60 oflag=direct")
}

// The numbers in the names follow the order in which the kernel met the controllers and their namespaces.
func readsOverTwoPaths(t *testing.T, slow bool) []string {
	await(t, "two paths to each namespace", func() bool {
		paths, _ := filepath.Glob("/sys/block/nvme?c?n?")
		return len(paths) == 4
	})
	found := lab.Run(t, "sh", "-c", "grep -lx "+pick(slow, "1", "2")+" /sys/block/nvme?n?/nsid")
	return command(t, "load fetch /dev/%s 1 60", filepath.Base(filepath.Dir(found)))
}

func readsFromACappedDisk(t *testing.T, slow bool) []string {
	return command(t, "load fetch %s 8 1500", pick(slow, guest.ScratchDisk, cappedDisk))
}

// onSCSI mounts a new file system on scsiDisk.
func onSCSI(t *testing.T) string {
	script(t, "mkfs.ext4 -qF -b 4096 -O ^has_journal "+scsiDisk+"; mount "+scsiDisk+" /mnt", unmountOnceFree)
	return "/mnt"
}

// The guest has no network but its loopback. The lines for the kernel's caches are those that mountd would write.
// The first read waits out the server's grace period.
const serveNFS = `
mount -t nfsd nfsd /proc/fs/nfsd
echo 10 >/proc/fs/nfsd/nfsv4gracetime
echo '-3 +4' >/proc/fs/nfsd/versions
echo 'tcp 2049' >/proc/fs/nfsd/portlist
echo 2 >/proc/fs/nfsd/threads
never=2147483647
echo "nfsd 127.0.0.1 $never local" >/proc/net/rpc/auth.unix.ip/channel
echo "local /mnt $never 9218 65534 65534 0" >/proc/net/rpc/nfsd.export/channel
printf '%s\n' "local 1 \\x00000000 $never /mnt" >/proc/net/rpc/nfsd.fh/channel
mkdir -p /remote
mount -t nfs4 -o vers=4.2,addr=127.0.0.1,clientaddr=127.0.0.1 127.0.0.1:/ /remote
cat /remote/data >/dev/null
echo 1 >/proc/sys/vm/drop_caches`

// overNFS reads a file that the server must fetch piece by piece.
func overNFS(reader string) func(*testing.T, bool) []string {
	return func(t *testing.T, slow bool) []string {
		write(t, onSCSI(t)+"/data", strings.Repeat("x", 256<<10))
		script(t, "sync; echo 0 >/sys/block/sda/queue/read_ahead_kb"+serveNFS,
			"umount /remote; echo 0 >/proc/fs/nfsd/threads; umount /proc/fs/nfsd; echo 128 >/sys/block/sda/queue/read_ahead_kb")
		delaySCSI(t, pick(slow, 0, 50))
		return command(t, reader, "/remote/data")
	}
}

// dirtying writes to a disk that takes 0.8 MB a second. It pauses, since a cgroup's count of dirty pages can be 2 s old.
func dirtying(t *testing.T) string {
	dir := onSCSI(t)
	script(t, "echo 1 >/sys/block/sda/device/queue_depth; echo 16 >/sys/block/sda/queue/max_sectors_kb", "echo 32 >/sys/block/sda/device/queue_depth; echo 1024 >/sys/block/sda/queue/max_sectors_kb")
	delaySCSI(t, 5)
	return fmt.Sprintf("/usr/bin/dd if=/dev/zero of=%s/first bs=64k count=128; sleep 3; /usr/bin/dd if=/dev/zero of=%[1]s/second bs=64k count=96", dir)
}

func dirtiesBelowMemoryMax(t *testing.T, slow bool) []string {
	group := lab.Cgroup(t, "memory")
	group.Set("memory.max", pick(slow, 800*mib, 20*mib))
	return group.Child().Inside(shell("%s", dirtying(t))...)
}

// The memory limit is the same on both sides, and under version 1 has no bearing on dirty pages.
func dirtiesInVersion1(t *testing.T, slow bool) []string {
	if _, err := os.Stat("/v1/tasks"); err != nil {
		write(t, "/sys/fs/cgroup/cgroup.subtree_control", "-memory")
		if exec.Command("sh", "-ec", "mkdir -p /v1; mount -t cgroup -o memory memory /v1").Run() != nil {
			t.Skip("this kernel has no memory controller of version 1")
		}
	}
	limit := pick(slow, "echo 20 >/proc/sys/vm/dirty_ratio", "echo 1048576 >/proc/sys/vm/dirty_bytes")
	script(t, "mkdir -p /v1/job; echo 64M >/v1/job/memory.limit_in_bytes; "+limit, "echo 20 >/proc/sys/vm/dirty_ratio")
	return shell("echo $$ >/v1/job/cgroup.procs; %s", dirtying(t))
}

// The NFS server lets go of an export's files a moment after its last thread has ended.
const unmountOnceFree = "for try in $(seq 100); do umount /mnt && exit; sleep 0.2; done; false"
