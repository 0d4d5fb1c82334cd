//go:build linux

// Package mounts tells where the files that the kernel names are mounted.
package mounts

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/procfs"
)

// Unplaced stands for the start of a path that is not known.
const Unplaced = "…"

// A Place is a path as a process sees it.
type Place struct {
	Path string
	// Mount is the type and the options of the file system, or "" if no mount was found.
	Mount string
	table []*procfs.MountInfo
}

// Mounts finds the mounts of file systems. Its zero value is ready for use.
type Mounts struct {
	tables map[int][]*procfs.MountInfo // by process; 0 is the recorder
	read   time.Time
}

// keptFor is short, since the numbers of devices and of processes are used again.
const keptFor = 50 * time.Millisecond

func (m *Mounts) table(pid int) []*procfs.MountInfo {
	if time.Since(m.read) > keptFor {
		m.tables, m.read = map[int][]*procfs.MountInfo{}, time.Now()
	}
	table, known := m.tables[pid]
	if !known {
		// A process that is gone has no mounts.
		if pid == 0 {
			table, _ = procfs.GetMounts()
		} else {
			table, _ = procfs.GetProcMounts(pid)
		}
		m.tables[pid] = table
	}
	return table
}

// Find places a path that starts at the root of a file system: among the recorder's mounts, or else among
// those of some processes. device is major << 20 | minor. Without a mount, Unplaced stands for the start of the path.
func (m *Mounts) Find(pids []int, device uint32, inside string) Place {
	number := fmt.Sprintf("%d:%d", device>>20, device&(1<<20-1))
	for _, viewer := range append([]int{0}, pids...) {
		table := m.table(viewer)
		for _, mount := range table {
			rest, beneath := cutFolder(inside, unescape(mount.Root))
			if mount.MajorMinorVer != number || !beneath {
				continue
			}
			place := Place{Path: strings.TrimSuffix(unescape(mount.MountPoint), "/") + rest, Mount: describe(mount), table: table}
			if place.Path == "" {
				place.Path = "/"
			}
			return place
		}
	}
	return Place{Path: Unplaced + inside}
}

// Beneath places a path that was reached from another place, perhaps across mounts.
func (p Place) Beneath(path string) Place {
	p.Path = path
	longest := 0
	for _, mount := range p.table {
		if _, beneath := cutFolder(path, unescape(mount.MountPoint)); beneath && len(mount.MountPoint) >= longest {
			longest, p.Mount = len(mount.MountPoint), describe(mount)
		}
	}
	return p
}

// cutFolder returns what follows a folder in a path: "" or a path from /.
func cutFolder(path, folder string) (rest string, beneath bool) {
	rest, beneath = strings.CutPrefix(strings.TrimSuffix(path, "/"), strings.TrimSuffix(folder, "/"))
	return rest, beneath && (rest == "" || rest[0] == '/')
}

var unescape = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace

// describe leaves out the options that hold paths, which are long and say nothing of speed.
func describe(mount *procfs.MountInfo) string {
	all := map[string]string{}
	maps.Copy(all, mount.SuperOptions)
	maps.Copy(all, mount.Options)
	var options []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		switch value := all[name]; {
		case value == "":
			options = append(options, name)
		case !strings.Contains(value, "/"):
			options = append(options, name+"="+value)
		}
	}
	return mount.FSType + " " + strings.Join(options, ",")
}
