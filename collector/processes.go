//go:build linux

package collector

import (
	"os"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"lull/collector/internal/tier"
)

// kernelThread is PF_KTHREAD among a task's flags.
const kernelThread = 0x00200000

func readStat(pid int) (procfs.ProcStat, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return procfs.ProcStat{}, err
	}
	return process.Stat()
}

// alive reports whether a process has a thread that has not exited.
func alive(pid int) bool {
	stat, err := readStat(pid)
	return err == nil && (stat.State != "Z" && stat.State != "X" || stat.NumThreads > 1)
}

func stopped(pid int) bool {
	stat, err := readStat(pid)
	return err == nil && stat.State == "T"
}

// exitOf returns a channel that gets one value once all of a process has exited. It is nil if the kernel cannot tell, or pid is 0.
func exitOf(pid int) (exited <-chan struct{}, release func()) {
	fd, err := unix.PidfdOpen(pid, unix.PIDFD_NONBLOCK)
	if err != nil {
		return nil, func() {}
	}
	file, done := os.NewFile(uintptr(fd), "pidfd"), make(chan struct{}, 1)
	go func() {
		defer func() { done <- struct{}{} }() // after an error too, since the caller then looks for itself
		if raw, err := file.SyscallConn(); err == nil {
			_ = raw.Read(func(fd uintptr) bool {
				n, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
				return n != 0
			})
		}
	}()
	return done, func() { file.Close() }
}

// family returns a process and those of its descendants that are cheap to find.
func family(pid int) []int {
	const most = 64
	pids := []int{pid}
	for i := 0; i < len(pids) && len(pids) < most; i++ {
		id := strconv.Itoa(pids[i])
		children, _ := os.ReadFile("/proc/" + id + "/task/" + id + "/children")
		pids = append(pids, tier.Numbers(strings.Fields(string(children)))...)
	}
	return pids
}

// tree returns a process and all its descendants, parents first. It leaves out Lull and what Lull started.
func tree(root int) []int {
	children := map[int][]int{}
	for _, pid := range tier.Numbered("/proc") {
		if stat, err := readStat(pid); err == nil && pid != os.Getpid() && pid != root {
			children[stat.PPID] = append(children[stat.PPID], pid)
		}
	}
	pids := []int{root}
	for i := 0; i < len(pids); i++ {
		pids = append(pids, children[pids[i]]...)
	}
	return pids
}
