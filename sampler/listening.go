//go:build linux

package sampler

import (
	"os"
	"strings"

	"lull/sampler/internal/kfile"
)

const (
	// Servers open their listening sockets first, and the kernel lists those of TCP first.
	firstDescriptors = 64
	tableHead        = 64 << 10
	// mostAsked is how many processes with sockets are asked, since the kernel's tables are slow to read.
	mostAsked = 8
)

// A socketTable is a file in /proc/PID/net, with the value by which a column marks a listening socket.
type socketTable struct {
	file, listening string
	column, inode   int
}

var socketTables = []socketTable{{"tcp", "0A", 3, 9}, {"tcp6", "0A", 3, 9}, {"unix", "00010000", 3, 6}}

// noteListening marks the run if a process that was attached to accepts connections.
func (s *Sampler) noteListening(folder string) {
	run := s.builder.Run
	if run.Listens || len(run.Command) > 0 || s.asked >= mostAsked {
		return
	}
	sockets := socketsOf(folder)
	if len(sockets) == 0 {
		return
	}
	s.asked++
	for _, table := range socketTables {
		for line := range strings.Lines(string(kfile.Head(folder+"/net/"+table.file, tableHead))) {
			if fields := strings.Fields(line); len(fields) > table.inode && fields[table.column] == table.listening && sockets[fields[table.inode]] {
				run.Listens = true
				return
			}
		}
	}
}

// socketsOf returns the inodes of the sockets among a process's first descriptors.
func socketsOf(folder string) map[string]bool {
	descriptors, err := os.Open(folder + "/fd")
	if err != nil {
		return nil
	}
	defer descriptors.Close()
	names, _ := descriptors.Readdirnames(firstDescriptors)
	inodes := map[string]bool{}
	for _, name := range names {
		link, _ := os.Readlink(folder + "/fd/" + name)
		if inode, isSocket := strings.CutPrefix(link, "socket:["); isSocket {
			inodes[strings.TrimSuffix(inode, "]")] = true
		}
	}
	return inodes
}
