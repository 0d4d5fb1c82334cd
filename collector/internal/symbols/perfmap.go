//go:build linux

package symbols

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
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
	// tail is the text before offset. If the file no longer has it there, it was written anew, as by jcmd Compiler.perfmap.
	tail []byte
}

func perfMapsOf(pid int) fileproxy.FileSystem { return fileproxy.FileSystem(procPath(pid, "root/tmp")) }

// readMore returns the whole lines that were added. If anew is set, they replace all earlier ones.
func (f *perfMapFile) readMore(pid int) (text []byte, anew bool, err error) {
	way, current, err := f.look(pid)
	if err != nil || current == f.seen {
		return nil, false, err
	}
	source, err := way.on.Open(way.path, f.inode)
	if err != nil {
		return nil, false, err
	}
	offset, tail := f.offset, make([]byte, len(f.tail))
	n, _ := source.ReadAt(tail, offset-int64(len(tail)))
	// A change that added nothing was no append either.
	if !bytes.Equal(tail[:n], f.tail) || source.Size == f.seen.size && source.Modified != f.seen.modified {
		offset, tail = 0, nil
	}
	text = make([]byte, min(max(0, source.Size-offset), maxJITRead))
	n, _ = source.ReadAt(text, offset)
	if err := source.Close(); err != nil {
		return nil, false, err
	}
	if f.seen = (version{}); n < maxJITRead {
		f.seen = versionOf(source.Info)
	}
	if n < maxJITRead || bytes.IndexByte(text, '\n') >= 0 {
		n = bytes.LastIndexByte(text[:n], '\n') + 1
	}
	const tailBytes = 1024
	tail = append(tail, text[max(0, n-tailBytes):n]...)
	f.offset, f.tail = offset+int64(n), tail[max(0, len(tail)-tailBytes):]
	return text[:n], offset == 0, nil
}

// look finds the file for the first time, or again once another has taken its name.
func (f *perfMapFile) look(pid int) (way route, current version, err error) {
	way, err = route{on: perfMapsOf(pid)}, fs.ErrNotExist
	if f.inode != 0 {
		way.path = procPath(pid, "root"+f.name)
		current, err = way.look(f.inode)
	}
	switch {
	case err == nil || errors.Is(err, fileproxy.ErrHung):
		return way, current, err
	case f.find(pid):
		way.path = procPath(pid, "root"+f.name)
	case f.inode != 0: // the process has gone
		way.path = f.name
	default:
		return way, current, err
	}
	current, err = way.look(f.inode)
	return way, current, err
}

// find accepts no link, no file of another user, and none that an earlier process of the same id left.
func (f *perfMapFile) find(pid int) bool {
	// Most processes never write one, and this is the cheapest way to tell.
	if f.name != "" {
		if _, err := perfMapsOf(pid).Lstat(procPath(pid, "root"+f.name)); err != nil {
			return false
		}
	}
	process, err := procfs.NewProc(pid)
	if err != nil {
		return false
	}
	status, err := process.NewStatus()
	if err != nil || len(status.NSpids) == 0 {
		return false
	}
	name := fmt.Sprintf("/tmp/perf-%d.map", status.NSpids[len(status.NSpids)-1])
	f.name = name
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
	*f = perfMapFile{name: name, inode: info.Inode}
	return true
}
