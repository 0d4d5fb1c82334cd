//go:build linux

package sampler

import (
	"maps"
	"strconv"
	"time"

	"lull/recording"
	"lull/sampler/internal/cgroups"
	"lull/sampler/internal/kfile"
)

// A process that has not been active for this long is forgotten.
const forgetAfter = 30 * time.Second

// processes decides which processes to look at, and when.
type processes struct {
	byPID map[int]*process
	// onRequest bounds the looks that Observe takes, and atCuts those that Follow takes.
	onRequest, atCuts looks
	resume            int // the entry of a slice at which the last cut ran out of looks
	pruned            time.Duration

	// main is the command, or the one process that was attached to.
	main int
	// unborn is the command until it has an id.
	unborn     process
	scheduling scheduling
}

// Looking at cgroups takes two small files, and looking at open files takes dozens.
type looks struct{ cgroups, files budget }

func (l *looks) refill(now time.Duration) {
	l.cgroups.refill(now)
	l.files.refill(now)
}

type process struct {
	member cgroups.Member
	// born is the start time in /proc, and leader the thread in the run. Each tells a reused id.
	born           uint64
	leader         recording.ThreadID
	cgroups, files backoff
	active         time.Duration
}

func newProcesses() processes {
	return processes{
		byPID:      map[int]*process{},
		scheduling: scheduling{hugePages: &hugePages{}},
		onRequest:  looks{cgroups: newBudget(1024, 10), files: newBudget(64, 0.25)},
		atCuts:     looks{cgroups: newBudget(64, 20), files: newBudget(8, 1)},
	}
}

// Observe looks at the cgroups and the open and mapped files of processes of the
// workload, which may be zombies. If its first call names one process, that one's
// scheduling settings stand for the workload's.
func (s *Sampler) Observe(pids []int) {
	all, now := &s.processes, s.now()
	if all.main == 0 && len(pids) == 1 {
		all.main, all.byPID[pids[0]] = pids[0], &all.unborn
	} else if all.main == 0 && len(pids) > 1 {
		all.main = -1
	}
	s.mounts.Refresh()
	all.onRequest.refill(now)
	for _, pid := range pids {
		if pid != all.main && !all.onRequest.cgroups.take() {
			continue
		}
		if s.lookAtCgroups(pid, all.get(pid, now)) && (pid == all.main || all.onRequest.files.take()) {
			s.storage.Look(s.folderOf(pid), 0)
			s.noteListening(s.folderOf(pid))
		}
	}
}

func (all *processes) get(pid int, now time.Duration) *process {
	p := all.byPID[pid]
	if p == nil {
		p = &process{}
		all.byPID[pid] = p
	}
	p.active = now
	return p
}

// observeActive looks at those of a slice's processes that are due, as far as the budgets allow.
func (s *Sampler) observeActive(slice *recording.Slice) {
	all, now := &s.processes, s.now()
	all.atCuts.refill(now)
	entries, start := len(slice.Times)+len(slice.Activity), all.resume
	var last recording.ThreadID
	for i := range entries {
		var id recording.ThreadID
		at := (start + i) % entries
		if at < len(slice.Times) {
			id = slice.Times[at].Thread
		} else {
			id = slice.Activity[at-len(slice.Times)].Thread
		}
		if id != last && s.observeThread(id, now) {
			all.resume = at + 1
		}
		last = id
	}
	if now-all.pruned > forgetAfter {
		all.pruned = now
		maps.DeleteFunc(all.byPID, func(pid int, p *process) bool { return now-p.active > forgetAfter && pid != all.main })
	}
}

// observeThread reports whether it looked at the thread's process.
func (s *Sampler) observeThread(id recording.ThreadID, now time.Duration) (looked bool) {
	all, threads := &s.processes, s.builder.Run.Threads
	if int(id) >= len(threads) {
		return false
	}
	thread := &threads[id]
	alive := thread.End == 0
	if thread.Outside || thread.Kernel || thread.PID <= 0 || all.byPID[thread.PID] == nil && (!alive || all.atCuts.cgroups.left < 1) {
		return false
	}
	p := all.get(thread.PID, now)
	if p.leader != 0 && p.leader != thread.Leader {
		if !alive {
			return false
		}
		*p = process{active: now}
	}
	p.leader = thread.Leader
	if alive && now >= p.cgroups.due && all.atCuts.cgroups.take() {
		looked = true
		s.mounts.Refresh()
		p.cgroups.postpone(now, longestRest)
		if s.lookAtCgroups(thread.PID, p) && now >= p.files.due && all.atCuts.files.take() {
			s.storage.Look(s.folderOf(thread.PID), p.files.turns)
			p.files.postpone(now, longestFilesRest)
		}
	}
	if thread.Cgroup == "" {
		thread.Cgroup = p.member.Path
	}
	return looked
}

// lookAtCgroups reports whether the process is still running.
func (s *Sampler) lookAtCgroups(pid int, p *process) bool {
	folder, now := s.folderOf(pid), s.now()
	// In this order, a process that is not exiting was not when its cgroups were read.
	text := kfile.Text(folder + "/cgroup")
	stat, ok := parseStat(kfile.Text(folder + "/stat"))
	if !ok {
		return false
	}
	if p.born != 0 && p.born != stat.born {
		if p.member = (cgroups.Member{}); pid == s.processes.main {
			s.processes.main = -1
		}
	}
	p.born = stat.born
	s.cgroups.Place(&p.member, text, stat.exiting, now)
	if pid == s.processes.main {
		s.processes.scheduling.look(pid, folder, stat)
	}
	return !stat.exiting
}

func (s *Sampler) folderOf(pid int) string { return s.proc + "/" + strconv.Itoa(pid) }
