//go:build linux

package workload

import (
	"fmt"
	"os"
	"regexp"
	"strconv"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"lull/internal/fact"
)

const zfsMagic = 0x2fc12fc1

var pagedIn = regexp.MustCompile(`(?m)^pgpgin (\d+)$`)

// fetchCounter returns a count of the bytes that were read from devices for the target, or nil where none tells.
// Eviction is only advice, which ZFS ignores, so nothing else shows that a read was cold.
func (t *Target) fetchCounter() func() (bytes uint64, ok bool) {
	var fs unix.Statfs_t
	var file unix.Statx_t
	if unix.Fstatfs(t.fd(), &fs) != nil || unix.Statx(t.fd(), "", unix.AT_EMPTY_PATH, 0, &file) != nil || file.Attributes&unix.STATX_ATTR_DAX != 0 {
		return nil
	}
	switch magic := uint32(fs.Type); {
	case t.device, file.Dev_major != 0, magic == unix.BTRFS_SUPER_MAGIC, t.InMemory():
		return fetchedByProcess
	case magic == zfsMagic: // its own threads read the disks
		return fetchedByMachine
	}
	return nil // a server or another layer reads for it
}

func fetchedByProcess() (bytes uint64, ok bool) {
	self, err := procfs.Self()
	if err != nil {
		return 0, false
	}
	io, err := self.IO()
	return io.ReadBytes, err == nil
}

func fetchedByMachine() (bytes uint64, ok bool) {
	text, _ := os.ReadFile("/proc/vmstat") // without it there is no match
	match := pagedIn.FindSubmatch(text)
	if match == nil {
		return 0, false
	}
	kibibytes, err := strconv.ParseUint(string(match[1]), 10, 64)
	return kibibytes << 10, err == nil
}

// watchFetches starts to count for a pass that means to read from a device. What it
// returns takes the work that was done, and gives the lines that tell the recorder.
func (t *Target) watchFetches(p *pass) func(done int64) string {
	count, silent := t.fetchCounter(), func(int64) string { return "" }
	cold := !p.writing && p.phase != DeleteFiles && (p.Cache != Warm || p.Direct)
	if !cold || count == nil {
		return silent
	}
	before, known := count()
	return func(done int64) string {
		if p.phase.smallFiles() {
			done *= smallBlock
		}
		after, ok := count()
		if !known || !ok || done == 0 {
			return ""
		}
		return fmt.Sprintf("fact %s %.4f\n", fact.Fetched, min(1, float64(after-before)/float64(done)))
	}
}
