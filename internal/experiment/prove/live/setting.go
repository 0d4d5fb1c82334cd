//go:build linux

// Package live changes settings of this machine for a while, and puts them back.
//
// Only [Find] and [AffinityOf] make a Setting, so only what package tunable lists is written. A second process,
// in a session of its own, makes each change, and undoes it if this one dies or is stopped. It first saves the
// old value in a journal, from which [Recover] puts it back if both processes were killed.
package live

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"lull/internal/tunable"
)

const (
	sysctls   = "/proc/sys/vm"
	hugePages = "/sys/kernel/mm/transparent_hugepage"
)

// A Setting is one that is on the list and on this machine.
type Setting struct {
	name  string
	place tunable.Place
	// path is as it was given, and cell has its links resolved.
	path string
	cell cell
	// service is whose affinity it is, for the one setting that has no cell.
	service service
}

// Name is the kernel's name for it, as in a recording.
func (s Setting) Name() string { return s.name }

// Path is its file, or its name if it has none.
func (s Setting) Path() string { return s.path }

// Place is the kind of its owner.
func (s Setting) Place() tunable.Place { return s.place }

// Read returns its present value, in the form that would write it.
func (s Setting) Read() (string, error) {
	if s.place == tunable.Process {
		return s.service.affinity()
	}
	return s.cell.read()
}

// title is what a message calls it.
func (s Setting) title() string { return cmp.Or(s.cell.Path, affinityName) }

// Find takes a file, or the name of a global setting. The value tells the device, for a file that has a line for each.
func Find(path, value string) (Setting, error) {
	if name, isSysctl := strings.CutPrefix(path, "vm."); isSysctl {
		path = filepath.Join(sysctls, name)
	} else if tunable.In(path, tunable.Machine) {
		path = filepath.Join(hugePages, filepath.Base(path))
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return Setting{}, err
	}
	s := Setting{path: path}
	var fs unix.Statfs_t
	if s.cell.Path, err = filepath.EvalSymlinks(path); err != nil || unix.Statfs(s.cell.Path, &fs) != nil {
		return Setting{}, errors.New("there is no such file")
	}
	folder, name := filepath.Dir(s.cell.Path), filepath.Base(s.cell.Path)
	switch inSysfs := fs.Type == unix.SYSFS_MAGIC; {
	case fs.Type == unix.CGROUP_SUPER_MAGIC, fs.Type == unix.CGROUP2_SUPER_MAGIC:
		s.name, s.place = name, tunable.Cgroup
	case fs.Type == unix.PROC_SUPER_MAGIC && folder == sysctls:
		s.name, s.place = "vm."+name, tunable.Machine
	case inSysfs && folder == hugePages:
		s.name, s.place = "transparent_hugepage/"+name, tunable.Machine
	case inSysfs && filepath.Base(folder) == "queue":
		s.name, s.place = name, tunable.Queue
	case inSysfs && filepath.Base(filepath.Dir(folder)) == "bdi":
		s.name, s.place = name, tunable.BackingDevice
	}
	if !tunable.In(s.name, s.place) {
		return Setting{}, tunable.ErrUnlisted
	}
	// The machine is never replaced, and procfs numbers its files anew whenever they leave the cache.
	if s.place != tunable.Machine {
		s.cell.Inode = inodeOf(s.cell.Path)
	}
	if tunable.PerDevice(s.name) {
		s.cell.Device, _, _ = strings.Cut(value, " ")
	}
	return s, nil
}

// Check says why a value may not be written now. It returns nil if it may.
func (s Setting) Check(value string) error {
	present, err := s.Read()
	if err != nil {
		return err
	}
	if err := cmp.Or(tunable.Check(s.name, value, present), s.checkReversible(present)); err != nil {
		return err
	}
	if s.place == tunable.Process {
		return s.service.check(value)
	}
	if s.cell.Device != "" && !strings.HasPrefix(value, s.cell.Device+" ") {
		return fmt.Errorf("%q is not for the device %s", value, s.cell.Device)
	}
	if text, _ := os.ReadFile(s.cell.Path); !offers(string(text), value) {
		return fmt.Errorf("it offers %s, and not %s", strings.Join(choices(string(text)), ", "), value)
	}
	if err := unix.Access(s.cell.Path, unix.W_OK); err != nil {
		return fmt.Errorf("it cannot be written: %w", err)
	}
	return nil
}

// owner is the folder that stands for the disk or cgroup. A queue and its backing device share settings, and so have one.
// All affinities have one too, since two services may share processes.
func (s Setting) owner() string {
	if s.place == tunable.Process {
		return affinityName
	}
	folder := filepath.Dir(s.cell.Path)
	if bdi, err := filepath.EvalSymlinks(filepath.Dir(folder) + "/bdi"); s.place == tunable.Queue && err == nil {
		return bdi
	}
	return folder
}

// cells lists where the kernel keeps the setting, and then the others that writing it moves, in the order to restore them in.
func (s Setting) cells() []cell {
	folder := filepath.Dir(s.cell.Path)
	beside := func(patterns ...string) (cells []cell) {
		for _, pattern := range patterns {
			paths, _ := filepath.Glob(filepath.Join(folder, pattern))
			for _, path := range paths {
				if _, err := (cell{Path: path}).read(); err == nil {
					cells = append(cells, cell{Path: path})
				}
			}
		}
		return cells
	}
	own := []cell{s.cell}
	switch name := filepath.Base(s.cell.Path); name {
	case "scheduler":
		return append(own, beside("nr_requests", "async_depth", "wbt_lat_usec", "iosched/*")...)
	case "nr_requests":
		return append(own, beside("async_depth", "iosched/async_depth")...)
	case "max_ratio", "max_bytes", "min_ratio":
		// The kernel keeps one ratio in millionths, of which these files are coarse or drifting views.
		if fine := beside(name[:3] + "_ratio_fine"); fine != nil {
			fine[0].Inode = inodeOf(fine[0].Path)
			return fine
		}
	case "dirty_ratio", "dirty_bytes", "dirty_background_ratio", "dirty_background_bytes":
		return append(own, beside(strings.NewReplacer("ratio", "bytes", "bytes", "ratio").Replace(name))...)
	}
	return own
}

// Is reports whether two settings are one, perhaps by different paths.
func (s Setting) Is(other Setting) bool {
	return s.name == other.name && s.cell.Device == other.cell.Device && s.owner() == other.owner()
}
