//go:build linux

package ebpf

import (
	"os"
	"strconv"

	"lull/bpf"
	"lull/internal/fileproxy"
	"lull/recording"
)

// mostOutsiders is how many are watched at once. It leaves the kernel's table to the workload.
const mostOutsiders = 512

// outsider returns the one entry of a task outside the workload, however Lull came to know of it.
func (r *registry) outsider(birth *bpf.KernelBirth) recording.ThreadID {
	entry, threads := describe(birth), r.builder.Run.Threads
	entry.Outside, entry.Profiler = true, entry.PID == r.self || fileproxy.IsChild(entry.Process)
	if !mayLookAt(birth, "comm") {
		entry = recording.Thread{Outside: true}
	}
	if id, known := r.outsiders[birth.GlobalTid]; known && threads[id].Name == entry.Name && threads[id].PID == entry.PID {
		return id
	}
	if leader := r.outsideLeaders[birth.GlobalPid]; threads[leader].PID == entry.PID && threads[leader].Process == entry.Process {
		entry.Leader = leader
	}
	id := r.builder.Thread(entry)
	if r.outsiders[birth.GlobalTid] = id; entry.Leader == 0 {
		r.outsideLeaders[birth.GlobalPid] = id
	}
	return id
}

func (r *registry) watchOutsider(birth *bpf.KernelBirth) *thread {
	t := &thread{
		id: r.outsider(birth), globalPID: birth.GlobalPid, globalTID: birth.GlobalTid, pid: int(birth.Pid), tid: int(birth.Tid), name: birth.Name,
		outside: true, hidden: !mayLookAt(birth, "fd"),
	}
	// Samples name their threads by an id that those of other PID namespaces lack.
	if r.watched[birth.Id] = t; t.tid != 0 {
		r.byTID[t.tid] = t
	}
	return t
}

// mayLookAt reports whether Lull's user can open a file of a process in /proc. CAP_BPF shows
// more of other users' programs than that, and a recording must not.
func mayLookAt(birth *bpf.KernelBirth, file string) bool {
	if birth.Kernel != 0 || os.Geteuid() == 0 {
		return true
	}
	opened, err := os.Open("/proc/" + strconv.Itoa(int(birth.Pid)) + "/" + file)
	if err == nil {
		opened.Close()
	}
	return err == nil
}
