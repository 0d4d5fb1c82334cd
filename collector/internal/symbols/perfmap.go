//go:build linux

package symbols

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/procfs"

	"lull/internal/fileproxy"
)

// A perfMapFile is how far a process's file has been read.
type perfMapFile struct {
	name   string
	inode  uint64 // 0 until it is found
	offset int64
	seen   version
}

func perfMapsOf(pid int) fileproxy.FileSystem { return fileproxy.FileSystem(procPath(pid, "root/tmp")) }

// readMore returns the whole lines that were added.
func (f *perfMapFile) readMore(pid int) (text []byte, err error) {
	if f.inode == 0 && !f.find(pid) {
		return nil, nil
	}
	way := route{on: perfMapsOf(pid), path: procPath(pid, "root"+f.name)}
	current, err := way.look(f.inode)
	if err != nil && !errors.Is(err, fileproxy.ErrHung) { // the process has gone
		way.path = f.name
		current, err = way.look(f.inode)
	}
	if err != nil || current == f.seen {
		return nil, err
	}
	source, err := way.on.Open(way.path, f.inode)
	if err != nil {
		return nil, err
	}
	text = make([]byte, min(max(0, source.Size-f.offset), maxJITRead))
	n, _ := source.ReadAt(text, f.offset)
	if err := source.Close(); err != nil {
		return nil, err
	}
	if n < maxJITRead {
		f.seen = versionOf(source.Info)
	}
	if n < maxJITRead || bytes.IndexByte(text, '\n') >= 0 {
		n = bytes.LastIndexByte(text[:n], '\n') + 1
	}
	f.offset += int64(n)
	return text[:n], nil
}

// find accepts no link, no file of another user, and none that an earlier process of the same id left.
func (f *perfMapFile) find(pid int) bool {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return false
	}
	status, err := process.NewStatus()
	if err != nil || len(status.NSpids) == 0 {
		return false
	}
	name := fmt.Sprintf("/tmp/perf-%d.map", status.NSpids[len(status.NSpids)-1])
	info, err := perfMapsOf(pid).Lstat(procPath(pid, "root"+name))
	if err != nil || !info.IsRegular() {
		return false
	}
	stat, err := process.Stat()
	if err != nil {
		return false
	}
	started, err := stat.StartTime() // up to a second early
	if owner := uint64(info.Owner); err != nil || time.Unix(0, info.Modified).Unix() < int64(started)-1 || owner != 0 && owner != status.UIDs[1] {
		return false
	}
	f.name, f.inode = name, info.Inode
	return true
}
