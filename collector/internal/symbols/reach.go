//go:build linux

package symbols

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"golang.org/x/sys/unix"

	"lull/collector/internal/mounts"
	"lull/internal/fileproxy"
)

// A version tells apart the contents that one inode number has had.
type version struct{ size, modified int64 }

func versionOf(info fileproxy.Info) version { return version{info.Size, info.Modified} }

// A route is one way to a file.
type route struct {
	on   fileproxy.FileSystem
	path string
	// mapped is set if it leads through a living process that has the file mapped.
	mapped bool
}

// look returns the version of a regular file, which must have the given inode unless that is 0. It opens nothing.
//
// Devices are not compared: on btrfs and overlayfs, stat and the list of mappings disagree on them.
func (r route) look(inode uint64) (version, error) {
	info, err := r.on.Stat(r.path)
	if err == nil && (!info.IsRegular() || info.Size == 0 || inode != 0 && !info.HasInode(inode)) {
		err = fs.ErrNotExist
	}
	return versionOf(info), err
}

// read runs work on the file if it still has a version. An error means that what work read may be incomplete.
func (r route) read(inode uint64, want version, work func(*fileproxy.File)) (err error) {
	open := r.on.Open
	if r.mapped {
		open = r.on.OpenMapped
	}
	file, err := open(r.path, inode)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if versionOf(file.Info) != want {
		return fs.ErrNotExist
	}
	work(file)
	return nil
}

// A location leads to a mapped file and to its debug file.
type location struct {
	pid int
	mapping
	debugRoot string
	mounts    *mounts.Lasting
}

func (l location) lives() bool { return !errors.Is(unix.Kill(l.pid, 0), unix.ESRCH) }

// find finds the file even if it was deleted or lies in another mount namespace, for as long as the process lives.
// After that, an open file could be all that keeps its mount busy, so it is looked for only on mounts that last.
func (l location) find() (route, version, error) {
	id := l.file.Value()
	if id.inode == 0 {
		return route{}, version{}, fs.ErrNotExist
	}
	// On its way, a path can cross other file systems than the file's.
	own := fileproxy.OnDevice(id.device)
	byPath := own + " by path"
	var routes []route
	if l.lives() {
		routes = []route{
			{own, procPath(l.pid, fmt.Sprintf("map_files/%x-%x", l.start, l.end)), true},
			{byPath, procPath(l.pid, "root"+id.path), true},
			{byPath, procPath(l.pid, "exe"), true},
		}
	}
	if l.mounts.Hold(id.path) {
		routes = append(routes, route{byPath, id.path, false})
	}
	for _, r := range routes {
		if found, err := r.look(id.inode); err == nil || errors.Is(err, fileproxy.ErrHung) {
			return r, found, err
		}
	}
	return route{}, version{}, fs.ErrNotExist
}

// called returns the path of a link beside a program, if the process was started by the link's name. A program
// with several jobs, such as Redis or BusyBox, is better known by that. It returns "" if the file's own name serves.
func (l location) called() string {
	id := l.file.Value()
	name := l.name.Value()
	if id.inode == 0 || strings.HasPrefix(path.Base(id.path), name) || strings.Contains(name, "/") {
		return ""
	}
	link := path.Join(path.Dir(id.path), name)
	way := route{on: fileproxy.OnDevice(id.device) + " by path", path: procPath(l.pid, "root"+link)}
	if _, err := way.look(id.inode); err == nil {
		return link
	}
	if way.path = link; l.mounts.Hold(link) {
		if _, err := way.look(id.inode); err == nil {
			return link
		}
	}
	return ""
}

// reread runs work on the file, if it can be reached and is still as it was.
func (l location) reread(want version, work func(*fileproxy.File)) error {
	r, _, err := l.find()
	if err != nil {
		return err
	}
	return r.read(l.file.Value().inode, want, work)
}
