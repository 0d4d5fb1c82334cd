//go:build linux

package sampler

import (
	"bufio"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"lull/sampler/internal/sockets"
)

const (
	// Servers open their listening sockets first.
	firstDescriptors = 64
	tableHead        = 64 << 10
	// mostAsked is how many processes with sockets are asked, since the kernel's tables are slow to read.
	mostAsked = 8
)

// A socketTable is a file in /proc/PID/net, with the value by which a column marks a listening socket.
type socketTable struct {
	file, listening string
	column, inode   int
	listenersFirst  bool
	atOnce          int // bytes
}

var socketTables = []socketTable{{"tcp", "0A", 3, 9, true, 128}, {"tcp6", "0A", 3, 9, true, 128}, {"unix", "00010000", 3, 6, false, 4096}}

// noteListening marks the run if a process that was attached to accepts connections. Unlike sock_diag, these
// files show another network namespace without privilege.
func (s *Sampler) noteListening(folder string) {
	run := s.builder.Run
	if run.Listens || len(run.Command) > 0 || s.asked >= mostAsked {
		return
	}
	inodes := sockets.Inodes(folder, firstDescriptors)
	if len(inodes) == 0 {
		return
	}
	s.asked++
	run.Listens = slices.ContainsFunc(socketTables, func(table socketTable) bool { return table.hasListener(folder, inodes) })
}

// hasListener reads a line at a time and no further than it must. After TCP's listeners,
// the kernel walks its whole table of connections, which takes milliseconds even if that is empty.
func (t socketTable) hasListener(folder string, inodes map[uint32]bool) bool {
	file, err := os.Open(folder + "/net/" + t.file)
	if err != nil {
		return false
	}
	defer file.Close()
	lines := bufio.NewReaderSize(io.LimitReader(file, tableHead), t.atOnce)
	_, err = lines.ReadString('\n') // the headings
	for err == nil {
		var line string
		line, err = lines.ReadString('\n')
		switch fields := strings.Fields(line); {
		case len(fields) <= t.inode:
		case fields[t.column] != t.listening && t.listenersFirst:
			return false
		case fields[t.column] == t.listening:
			if inode, _ := strconv.ParseUint(fields[t.inode], 10, 32); inodes[uint32(inode)] {
				return true
			}
		}
	}
	return false
}
