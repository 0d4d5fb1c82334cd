//go:build linux

package cases

import (
	"path/filepath"
	"testing"

	"lull/analyze/cause"
	"lull/test/lab"
)

func TestOtherPrograms(t *testing.T) {
	judge(t, []slowdown{
		{name: "cpu-neighbour", stage: besideSpinners, top: anyOf(cause.RunQueue), says: words("neighbour:", "cruncher"), never: words("rcu_")},
		// A neighbour on the disk may fill the queue's slots, or only lengthen the queue.
		{name: "disk-reader", long: true, stage: besideADiskUser("read"), top: anyOf(cause.Read, cause.Queue), says: words("neighbour:", "backup")},
		{name: "disk-writer", stage: besideADiskUser("write"), top: anyOf(cause.Read, cause.Queue), chain: words("dd", "backup"), ends: anyOf(cause.Read, cause.Queue), says: words("neighbour:", "backup")},
		{name: "file-lock", stage: behindALock, top: anyOf(cause.Lock), chain: words("load", "keeper"), ends: anyOf(cause.Sleep), says: words("bottleneck:", "keeper")},
		{name: "socket-server", stage: askingASlowServer, top: anyOf(cause.Network), chain: words("load", "oracle"), ends: anyOf(cause.Sleep), says: words("bottleneck:", "oracle"), twice: true},
		{name: "pipe-reader", stage: writingToASlowReader, top: anyOf(cause.Pipe), chain: words("dd", "squeezer"), ends: anyOf(cause.User), says: words("bottleneck:", "squeezer")},
		// On a virtual machine, waking the CPUs can cost more than the daemon does.
		{name: "fuse", stage: throughFUSE, top: anyOf(cause.FUSE, cause.Wakeup, cause.Sched), says: words("bottleneck:", "bindfs")},
	})
}

func besideSpinners(t *testing.T, slow bool) []string {
	argv := command(t, "taskset -c 0 md5sum %s %[1]s %[1]s", cached(t, 32*mib))
	for range pick(slow, 0, 3) {
		pid := neighbour(t, "cruncher", shell("while :; do :; done")...)
		lab.Run(t, command(t, "taskset -p -c 0 %d", pid)...)
	}
	return argv
}

func besideADiskUser(direction string) func(*testing.T, bool) []string {
	return func(t *testing.T, slow bool) []string {
		disk := lab.Disk(t, "ext4")
		file, theirs := disk.File("data", 2*mib), disk.File("theirs", 64*mib)
		if slow {
			started := filepath.Join(lab.Dir(t), "started")
			neighbour(t, "backup", fio(t, theirs, "--rw=%s --direct=1 --bs=1M --ioengine=libaio --iodepth=8 --time_based --runtime=60 --write_iolog=%s", direction, started)...)
			awaitFile(t, started)
		}
		return command(t, "dd if=%s of=/dev/null iflag=direct bs=32k", file)
	}
}

func behindALock(t *testing.T, slow bool) []string {
	load, file := compile(t, "load"), cached(t, mib)
	if slow {
		neighbour(t, "keeper", command(t, "%s lock %s 100000 30000 3000", load, file)...)
	}
	return command(t, "%s lock %s 5000 0 0", load, file)
}

func askingASlowServer(t *testing.T, slow bool) []string {
	load, socket := compile(t, "load"), filepath.Join(lab.Dir(t), "socket")
	neighbour(t, "oracle", command(t, "%s serve %s %d", load, socket, pick(slow, 100, 3000))...)
	awaitFile(t, socket)
	return command(t, "%s ask %s 200", load, socket)
}

func writingToASlowReader(t *testing.T, slow bool) []string {
	file, pipe := cached(t, 16*mib), filepath.Join(lab.Dir(t), "pipe")
	lab.Run(t, "mkfifo", pipe)
	lab.Neighbour(t, "sh", urgently(shell("exec %s <%s >/dev/null", lab.Named(t, "squeezer", pick(slow, "cat", "gzip")), pipe)...)...)
	return command(t, "dd if=%s of=%s bs=64k", file, pipe)
}

func throughFUSE(t *testing.T, slow bool) []string {
	file := cached(t, 32*mib)
	if slow {
		mount := lab.Dir(t)
		t.Cleanup(func() { lab.Run(t, "umount", mount) }) // after the daemon is killed
		neighbour(t, "bindfs", command(t, "bindfs -f -o direct_io %s %s", filepath.Dir(file), mount)...)
		file = filepath.Join(mount, filepath.Base(file))
		awaitFile(t, file)
	}
	return command(t, "dd if=%s of=/dev/null bs=4k", file)
}
