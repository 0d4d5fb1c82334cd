//go:build linux

package mounts

import (
	"os"
	"slices"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// systemFolders lie on mounts that stay while a machine runs.
var systemFolders = []string{"/usr/lib", "/usr/local", "/opt", "/home", "/tmp", "/var/tmp", "/nix/store"}

// Lasting knows the mounts that nobody can be about to unmount: the system's, and that of
// the recorder's working folder, which is busy anyway. Its zero value is ready, and must be closed.
type Lasting struct {
	// changes signals each mount and unmount. It is no os.File, since Go's poller would take the signals.
	changes int
	opened  bool
	points  map[string]bool // whether each lasts
}

// Hold reports whether an absolute path that is free of links lies on a mount that lasts.
func (l *Lasting) Hold(path string) bool {
	if l.changed() {
		l.read()
	}
	for end := len(path); end > 0; end-- {
		if end == len(path) || path[end] == '/' {
			if lasts, isPoint := l.points[path[:end]]; isPoint {
				return lasts
			}
		}
	}
	return true
}

func (l *Lasting) changed() bool {
	if !l.opened {
		var err error
		l.changes, err = unix.Open("/proc/self/mountinfo", unix.O_RDONLY|unix.O_CLOEXEC, 0)
		l.opened = err == nil
		return true
	}
	n, err := unix.Poll([]unix.PollFd{{Fd: int32(l.changes), Events: unix.POLLPRI}}, 0)
	return n > 0 || err != nil
}

func (l *Lasting) read() {
	own, _ := os.Readlink("/proc/self/cwd") // unlike os.Getwd, this does not ask the folder's file system
	folders := append(slices.Clip(systemFolders), own)
	table, _ := procfs.GetMounts()
	l.points = map[string]bool{}
	for _, mount := range table {
		point := unescape(mount.MountPoint)
		l.points[point] = slices.ContainsFunc(folders, func(folder string) bool {
			_, beneath := cutFolder(folder, point)
			return beneath
		})
	}
}

// Close releases its descriptor.
func (l *Lasting) Close() {
	if l.opened {
		unix.Close(l.changes)
	}
	*l = Lasting{}
}
