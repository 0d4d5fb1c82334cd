//go:build linux

package sockets

import (
	"maps"
	"os"
	"strconv"
	"strings"

	"lull/recording"
)

// Inodes returns those of the sockets among the first so many descriptors of a process, or among all if most is 0.
func Inodes(folder string, most int) map[uint32]bool {
	descriptors, err := os.Open(folder + "/fd")
	if err != nil {
		return nil
	}
	defer descriptors.Close()
	names, _ := descriptors.Readdirnames(most)
	inodes := map[uint32]bool{}
	for _, name := range names {
		link, _ := os.Readlink(folder + "/fd/" + name)
		if number, isSocket := strings.CutPrefix(link, "socket:["); isSocket {
			inode, _ := strconv.ParseUint(strings.TrimSuffix(number, "]"), 10, 32)
			inodes[uint32(inode)] = true
		}
	}
	return inodes
}

// owners finds the process of a socket. That takes reading every descriptor of the workload, so answers are kept from look to look.
type owners struct {
	// processes are the living ones, by their first threads and oldest first.
	processes []process
	// now has the answers of this look and before those of the last, with 0 for another program's socket.
	now, before map[uint32]recording.ThreadID
	// scanned is nil until this look has needed it.
	scanned map[uint32]recording.ThreadID
}

type process struct {
	leader recording.ThreadID
	folder string
}

func (o *owners) renew(run *recording.Run, proc string) {
	known, living := map[recording.ThreadID]bool{}, map[recording.ThreadID]bool{}
	for _, p := range o.processes {
		known[p.leader] = true
	}
	o.processes, o.before, o.now, o.scanned = nil, o.now, map[uint32]recording.ThreadID{}, nil
	living[0] = true
	joined := false
	for id := range run.Threads {
		if t := &run.Threads[id]; t.PID > 0 && t.End == 0 && !t.Outside && !t.Kernel && !living[t.Leader] {
			living[t.Leader], joined = true, joined || !known[t.Leader]
			o.processes = append(o.processes, process{t.Leader, proc + "/" + strconv.Itoa(t.PID)})
		}
	}
	maps.DeleteFunc(o.before, func(_ uint32, owner recording.ThreadID) bool { return !living[owner] || owner == 0 && joined })
}

// of returns the oldest of the workload's processes that has a socket, or 0.
func (o *owners) of(inode uint32) recording.ThreadID {
	owner, known := o.before[inode]
	if !known && o.scanned == nil {
		o.scanned = map[uint32]recording.ThreadID{}
		for _, p := range o.processes {
			for inode := range Inodes(p.folder, 0) {
				if o.scanned[inode] == 0 {
					o.scanned[inode] = p.leader
				}
			}
		}
	}
	if o.scanned != nil {
		owner = o.scanned[inode]
	}
	o.now[inode] = owner
	return owner
}
