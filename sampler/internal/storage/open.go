//go:build linux

package storage

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"lull/sampler/internal/kfile"
)

const (
	// One look lists at most maxListed descriptors, and examines at most maxExamined of them.
	maxListed   = 1024
	maxExamined = 48
	maxMapsSize = 128 << 10
)

// Look takes account of the open and mapped files of the process with the given
// folder in /proc. Successive turns examine different descriptors, if there are many.
func (f *Finder) Look(process string, turn int) {
	f.lookAtMappings(kfile.OfMappings(process, "maps", maxMapsSize))
	folder, err := os.Open(process + "/fd")
	if err != nil {
		return
	}
	defer folder.Close()
	fds, _ := folder.Readdirnames(maxListed)
	for i := range min(len(fds), maxExamined) {
		if fd := fds[(turn*maxExamined+i)%len(fds)]; fd != "1" && fd != "2" {
			f.lookAtDescriptor(process, fd)
		}
	}
}

func (f *Finder) lookAtDescriptor(process, fd string) {
	link := process + "/fd/" + fd
	path, err := os.Readlink(link)
	path = strings.TrimSuffix(path, " (deleted)")
	if err != nil || !strings.HasPrefix(path, "/") || isCode(path) {
		return
	}
	fdinfo := kfile.Head(process+"/fdinfo/"+fd, 256)
	id, ok := kfile.Field(fdinfo, "mnt_id:")
	if !ok {
		return
	}
	mount := f.mounts.ByID(id, process)
	octal, _ := kfile.Field(fdinfo, "flags:")
	flags, _ := strconv.ParseUint(strconv.FormatUint(octal, 10), 8, 64)
	uncached := flags&(unix.O_DIRECT|unix.O_DSYNC) != 0
	if mount == nil || inProgramFolder(path) && !uncached {
		return
	}
	// The size of a file on a server is not asked for, so its offset stands in.
	offset, _ := kfile.Field(fdinfo, "pos:")
	size := int64(offset)
	if mount.Local() {
		info, err := mount.Files().Stat(link)
		if err != nil || f.useBlockDevice(&info, opened) || !info.IsRegular() {
			return
		}
		size = info.Size
	}
	isLog := flags&unix.O_APPEND != 0 && isSideFile(path)
	switch {
	case uncached || size >= bulkSize && !isLog:
		f.useMount(mount, opened, size)
	case fd != "0" && !isSideFile(path):
		f.useMount(mount, glimpsed, size)
	}
}

// lookAtMappings takes a file with an executable mapping as code, and another large one as data.
func (f *Finder) lookAtMappings(maps []byte) {
	type file struct {
		device string
		size   int64
		code   bool
	}
	var files []*file
	byPath := map[string]*file{}
	for len(maps) > 0 {
		var line []byte
		line, maps = kfile.Line(maps)
		var fields [5][]byte // addresses, permissions, offset, device, inode
		for i := range fields {
			fields[i], line = kfile.Word(line)
		}
		path := bytes.TrimSuffix(bytes.TrimSpace(line), []byte(" (deleted)"))
		if !bytes.HasPrefix(path, []byte("/")) {
			continue
		}
		mapped := byPath[string(path)]
		if mapped == nil {
			name := string(path)
			mapped = &file{device: string(fields[3]), code: isCode(name) || inProgramFolder(name)}
			byPath[name], files = mapped, append(files, mapped)
		}
		start, end := hexPair(string(fields[0]), "-")
		mapped.size += int64(end - start)
		mapped.code = mapped.code || bytes.ContainsRune(fields[1], 'x')
	}
	for _, mapped := range files {
		major, minor := hexPair(mapped.device, ":")
		mount := f.mounts.ByNumber(fmt.Sprintf("%d:%d", major, minor))
		if mapped.code {
			f.markCode(mount)
		} else if mapped.size >= bulkSize {
			f.useMount(mount, opened, mapped.size)
		}
	}
}

func hexPair(text, separator string) (first, second uint64) {
	before, after, _ := strings.Cut(text, separator)
	first, _ = strconv.ParseUint(before, 16, 64)
	second, _ = strconv.ParseUint(after, 16, 64)
	return first, second
}
