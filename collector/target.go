//go:build linux

package collector

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"lull/collector/internal/tier"
	"lull/internal/fileproxy"
)

// A Target is what to attach to. Exactly one of PID, Cgroup, All and Find is
// set. A process, once found, is followed with its new descendants until they exit.
type Target struct {
	// PID is a process with its descendants. A thread's id stands for its process.
	PID int
	// Cgroup is a cgroup with those below it: its folder, or its path as /proc/PID/cgroup shows it.
	Cgroup string
	// All is every process but Lull and the kernel's threads.
	All bool
	// Find is called ten times a second for the processes to follow, which Name describes.
	Find func() []int
	Name string

	// Duration is how long to record; 0 sets no limit.
	Duration time.Duration
}

// cgroupRoots are where a path from /proc/PID/cgroup may start.
var cgroupRoots = []string{"/sys/fs/cgroup", "/sys/fs/cgroup/unified", "/sys/fs/cgroup/systemd"}

// A watch finds a target's processes.
type watch struct {
	name  string
	list  func() []int
	every time.Duration
	known map[int]bool
	// root is the top of a process tree, which was born at rootBorn; 0 for other targets.
	root     int
	rootBorn uint64
}

func (t Target) resolve() (*watch, error) {
	chosen := 0
	for _, set := range []bool{t.PID != 0, t.Cgroup != "", t.All, t.Find != nil} {
		if set {
			chosen++
		}
	}
	switch {
	case chosen != 1:
		return nil, errors.New("choose one thing to attach to: a process, a cgroup or the whole machine")
	case t.Duration < 0:
		return nil, fmt.Errorf("the duration must be above zero, not %v", t.Duration)
	case t.PID != 0:
		return watchTree(t.PID)
	case t.Cgroup != "":
		return watchCgroup(t.Cgroup)
	case t.All:
		return &watch{name: "the whole machine", every: time.Second, list: func() []int { return tier.Numbered("/proc") }}, nil
	}
	return &watch{name: t.Name, every: 100 * time.Millisecond, list: t.Find}, nil
}

func watchTree(pid int) (*watch, error) {
	if process, err := procfs.NewProc(pid); err == nil {
		if status, err := process.NewStatus(); err == nil {
			pid = status.TGID
		}
	}
	stat, err := readStat(pid)
	switch {
	case err != nil:
		return nil, fmt.Errorf("there is no process %d", pid)
	case !alive(pid):
		return nil, fmt.Errorf("process %d has exited", pid)
	case pid == os.Getpid():
		return nil, fmt.Errorf("process %d is Lull itself", pid)
	}
	w := &watch{name: fmt.Sprintf("process %d (%s)", pid, stat.Comm), every: 50 * time.Millisecond, root: pid, rootBorn: stat.Starttime}
	w.list = func() []int {
		w.list = func() []int { return nil } // from here on the tier follows its forks
		return tree(pid)
	}
	return w, nil
}

func watchCgroup(path string) (*watch, error) {
	var candidates []string
	// A relative path that leads to a cgroup is meant as a folder.
	if folder, err := filepath.Abs(path); err == nil {
		candidates = append(candidates, folder)
	}
	for _, root := range cgroupRoots {
		candidates = append(candidates, filepath.Join(root, path))
	}
	for _, folder := range candidates {
		file, err := os.Open(filepath.Join(folder, "cgroup.procs"))
		if errors.Is(err, fs.ErrPermission) {
			return nil, fmt.Errorf("cannot read the cgroup: %w", err)
		}
		if err == nil {
			file.Close()
			return &watch{name: "cgroup " + folder, every: 100 * time.Millisecond, list: func() []int { return members(folder) }}, nil
		}
	}
	return nil, fmt.Errorf("there is no cgroup %q", path)
}

// CgroupMembers lists the processes of a cgroup, given as in [Target], and of those below it.
func CgroupMembers(path string) ([]int, error) {
	w, err := watchCgroup(path)
	if err != nil {
		return nil, err
	}
	return w.list(), nil
}

// members lists the processes of a cgroup and of those below it. One that has been removed has none, until it is made again.
func members(folder string) []int {
	text, _ := os.ReadFile(filepath.Join(folder, "cgroup.procs"))
	pids := tier.Numbers(strings.Fields(string(text)))
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if entry.IsDir() {
			pids = append(pids, members(filepath.Join(folder, entry.Name()))...)
		}
	}
	return pids
}

// newcomers returns the processes that the last call did not find.
func (w *watch) newcomers() (pids []int) {
	known := map[int]bool{os.Getpid(): true}
	for _, pid := range w.list() {
		if !known[pid] && !w.known[pid] {
			// A kernel thread, or Lull's helper, is followed only if it was asked for by its id.
			if stat, err := readStat(pid); err == nil && (stat.Flags&kernelThread == 0 && !fileproxy.IsChild(stat.Comm) || w.root != 0) {
				pids = append(pids, pid)
			}
		}
		known[pid] = true
	}
	w.known = known
	return pids
}

func (w *watch) rootGone() bool {
	if w.root == 0 {
		return false
	}
	stat, err := readStat(w.root)
	return err != nil || stat.Starttime != w.rootBorn || !alive(w.root)
}
