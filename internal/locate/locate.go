//go:build linux

// Package locate finds the processes of a systemd unit or a container by its name, through restarts.
// It reads the cgroup tree and the engines' own files, and talks to no daemon.
package locate

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"lull/collector"
	"lull/internal/fileproxy"
)

// hierarchies are where a tree that holds every unit and container may be mounted.
var hierarchies = []string{"/sys/fs/cgroup", "/sys/fs/cgroup/systemd", "/sys/fs/cgroup/unified", "/sys/fs/cgroup/pids"}

// A host is the root of the file system.
type host string

// glob takes * for the start of a name. The paths that it returns need not exist.
func (h host) glob(pattern string) []string {
	found := []string{string(h)}
	for name := range strings.SplitSeq(pattern[1:], "/") {
		var next []string
		for _, folder := range found {
			if !strings.Contains(name, "*") {
				next = append(next, folder+"/"+name)
				continue
			}
			names, _ := h.filesAt(folder).List(folder + "/") // most engines are not installed
			slices.Sort(names)
			for _, candidate := range names {
				if strings.HasSuffix(candidate, name[1:]) {
					next = append(next, folder+"/"+candidate)
				}
			}
		}
		found = next
	}
	return found
}

// filesAt takes the first two names of a path for its file system, so that one user's hung home costs only their containers' names.
func (h host) filesAt(path string) fileproxy.FileSystem {
	names := strings.SplitN(strings.TrimPrefix(path, string(h)), "/", 4)
	return fileproxy.FileSystem(string(h) + strings.Join(names[:min(len(names), 3)], "/"))
}

// search returns the cgroups with processes that match, in the first hierarchy that has any, shallowest first.
// It looks below those that enter allows.
func (h host) search(match, enter func(name string) bool) (found []string) {
	for _, top := range hierarchies {
		if _, err := os.Stat(string(h) + top + "/cgroup.procs"); err != nil {
			continue
		}
		for pending := []string{string(h) + top}; len(pending) > 0; pending = pending[1:] {
			entries, _ := os.ReadDir(pending[0]) // it may be gone
			for _, entry := range entries {
				if !entry.IsDir() {
					continue
				}
				folder := filepath.Join(pending[0], entry.Name())
				if match(entry.Name()) && len(members(folder)) > 0 {
					found = append(found, folder)
				}
				if enter(entry.Name()) {
					pending = append(pending, folder)
				}
			}
		}
		if len(found) > 0 {
			break
		}
	}
	return found
}

func members(folder string) []int {
	pids, _ := collector.CgroupMembers(folder) // one that is gone has none
	return pids
}

// A Group is a unit or a container, whichever cgroup it has at the moment.
type Group struct {
	// Name is as in "unit nginx.service".
	Name       string
	find       func() (folder string, err error)
	folder     string
	nextSearch time.Time
}

// Check says why the group has no process, if it has none.
func (g *Group) Check() (err error) {
	g.folder, err = g.find()
	return err
}

// Members lists the group's processes. While it has none, it is searched for in a hundredth of the time at most.
func (g *Group) Members() (pids []int) {
	if g.folder != "" {
		pids = members(g.folder)
	}
	if began := time.Now(); len(pids) == 0 && !began.Before(g.nextSearch) {
		if folder, err := g.find(); err == nil {
			g.folder, pids = folder, members(folder)
		}
		g.nextSearch = began.Add(min(100*time.Since(began), 3*time.Second))
	}
	return pids
}

// CgroupOf returns a process's path in the unified hierarchy, or else in systemd's. It is "" if the process is gone.
func CgroupOf(pid int) (path string) {
	text, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cgroup")
	for line := range strings.SplitSeq(string(text), "\n") {
		if fields := strings.SplitN(line, ":", 3); len(fields) == 3 && (fields[1] == "" || fields[1] == "name=systemd") && (path == "" || fields[2] != "/") {
			path = fields[2]
		}
	}
	return path
}
