//go:build linux

package fileproxy

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"strconv"
)

// maxLocksText is some 9,000 locks. The kernel holds up all locking while it lists them.
const maxLocksText = 512 << 10

type leases struct {
	inodes   []uint64
	complete bool
}

// writeLeases returns the inodes whose opening would send a signal to the holder of a lease, which kills it by default.
// Devices are left out, since on btrfs and overlayfs stat and this list disagree on them.
func writeLeases() leases {
	locks, err := os.Open("/proc/locks")
	if err != nil {
		return leases{complete: os.IsNotExist(err)} // the kernel has no leases
	}
	defer locks.Close()
	var inodes []uint64
	text := &io.LimitedReader{R: locks, N: maxLocksText}
	lines := bufio.NewScanner(text)
	for lines.Scan() {
		// As in "7: LEASE  ACTIVE    WRITE 2113 fe:00:53 0 EOF".
		fields := bytes.Fields(lines.Bytes())
		if len(fields) < 6 || string(fields[1]) != "LEASE" && string(fields[1]) != "DELEG" || string(fields[2]) == "ACTIVE" && string(fields[3]) == "READ" {
			continue
		}
		if inode, err := strconv.ParseUint(string(fields[5][bytes.LastIndexByte(fields[5], ':')+1:]), 10, 64); err == nil {
			inodes = append(inodes, inode)
		}
	}
	return leases{inodes, lines.Err() == nil && text.N > 0}
}
