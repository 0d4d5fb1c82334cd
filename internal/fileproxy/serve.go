//go:build linux

package fileproxy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Since it runs in init, the child serves on its first thread, and test binaries can be children too.
func init() {
	if len(os.Args) == 1 && os.Args[0] == childName {
		if dropGainedPrivilege() {
			_ = os.WriteFile("/proc/self/comm", []byte(childName), 0)
			closeInherited()
			serve()
		}
		os.Exit(0)
	}
}

// dropGainedPrivilege reports whether it is safe to serve. Anyone can start the child, so what
// setcap or a set-user-id bit gave to the executable must not open files for them.
func dropGainedPrivilege() bool {
	const atSecure = 23
	vector, err := unix.Auxv()
	if err == nil && slices.Contains(vector, [2]uintptr{atSecure, 0}) {
		return true
	}
	var none [2]unix.CapUserData
	return os.Geteuid() == os.Getuid() && os.Getegid() == os.Getgid() &&
		unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]) == nil
}

// closeInherited keeps a child that is left behind from holding its grandparent's pipes open.
func closeInherited() {
	entries, _ := os.ReadDir("/proc/self/fd")
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name())
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 && fd > childMemory {
			unix.Close(fd)
		}
	}
}

// serve answers requests until the parent has gone.
func serve() {
	memory, err := mapShared(childMemory, unix.PROT_READ|unix.PROT_WRITE)
	if err != nil {
		return
	}
	in, out := make([]byte, binary.Size(request{})+unix.PathMax), make([]byte, binary.Size(reply{}))
	for {
		var asked request
		n, err := uninterrupted(func() (int, error) { return unix.Read(childSocket, in) })
		if err != nil {
			return
		}
		pathAt, err := binary.Decode(in[:n], binary.NativeEndian, &asked)
		if err != nil {
			return
		}
		var held leases
		if asked.Op == opOpen || asked.Op == opOpenMapped {
			held = writeLeases()
		}
		var answer reply
		slept, began := sleeps(), clock(unix.CLOCK_MONOTONIC)
		memory.waitingSince.Store(int64(began))
		n, err = uninterrupted(func() (int, error) { return perform(asked, string(in[pathAt:n]), held, &answer, memory.data[:]) })
		if memory.waitingSince.Store(0); sleeps() > slept {
			answer.Waited = clock(unix.CLOCK_MONOTONIC) - began
		}
		if err != nil {
			errno := unix.EIO
			errors.As(err, &errno)
			n, answer.Errno = 0, uint64(errno)
		}
		answer.Length, answer.CPU = int64(n), clock(unix.CLOCK_PROCESS_CPUTIME_ID)
		_, _ = binary.Encode(out, binary.NativeEndian, &answer) // there is room
		if _, err := uninterrupted(func() (int, error) { return unix.Write(childSocket, out) }); err != nil {
			return
		}
	}
}

// sleeps counts those of the calling thread.
func sleeps() int64 {
	var used unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_THREAD, &used) // cannot fail
	return used.Nvcsw
}

// perform returns how much of data it filled.
func perform(asked request, path string, held leases, answer *reply, data []byte) (n int, err error) {
	var fd int
	switch asked.Op {
	case opStat:
		answer.Info, err = describe(unix.AT_FDCWD, path, 0)
	case opLstat:
		answer.Info, err = describe(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW)
	case opReadlink:
		return unix.Readlink(path, data)
	case opList:
		return list(path, data)
	case opOpen, opOpenMapped:
		held.complete = held.complete || asked.Op == opOpenMapped
		fd, answer.Info, err = openRegular(path, asked.Inode, held)
	case opOpenProc:
		fd, err = unix.Open(path, unix.O_RDONLY, 0)
	case opReadProc:
		return readProc(path, data[:min(asked.Length, maxData)])
	case opRead:
		return unix.Pread(int(asked.File), data[:min(asked.Length, maxData)], asked.Offset)
	case opClose:
		unix.Close(int(asked.File))
	}
	answer.File = int64(fd)
	return 0, err
}

func describe(folder int, path string, flags int) (Info, error) {
	const wanted = unix.STATX_TYPE | unix.STATX_MODE | unix.STATX_UID | unix.STATX_INO | unix.STATX_SIZE | unix.STATX_MTIME
	var s unix.Statx_t
	err := unix.Statx(folder, path, flags|unix.AT_STATX_DONT_SYNC|unix.AT_NO_AUTOMOUNT, wanted, &s)
	return Info{
		Inode: s.Ino, Size: int64(s.Size), Modified: s.Mtime.Sec*1e9 + int64(s.Mtime.Nsec),
		Mode: uint32(s.Mode), Owner: s.Uid, Major: s.Rdev_major, Minor: s.Rdev_minor,
	}, err
}

// list writes as many of a folder's names as fit, each ended by a slash.
func list(path string, data []byte) (int, error) {
	folder, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return 0, err
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(maxNames)
	return copy(data, strings.Join(append(names, ""), "/")), nil
}

func readProc(path string, data []byte) (int, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	n, _ := io.ReadFull(file, data) // most are shorter
	return n, nil
}

// openRegular looks before it opens, since opening a device, a FIFO or a leased file has effects.
func openRegular(path string, inode uint64, held leases) (fd int, info Info, err error) {
	handle, err := unix.Open(path, unix.O_PATH, 0)
	if err != nil {
		return 0, info, err
	}
	defer unix.Close(handle)
	switch info, err = describe(handle, "", unix.AT_EMPTY_PATH); {
	case err != nil:
		return 0, info, err
	case !info.IsRegular() || info.Size == 0 || inode != 0 && !info.HasInode(inode):
		return 0, info, unix.ESTALE
	case slices.ContainsFunc(held.inodes, info.HasInode) || !held.complete:
		return 0, info, unix.EWOULDBLOCK
	}
	again := fmt.Sprint("/proc/self/fd/", handle)
	fd, err = unix.Open(again, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOATIME, 0)
	if errors.Is(err, unix.EPERM) { // only its owner may leave its time of access alone
		fd, err = unix.Open(again, unix.O_RDONLY|unix.O_NONBLOCK, 0)
	}
	return fd, info, err
}
