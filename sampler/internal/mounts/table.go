//go:build linux

package mounts

import (
	"path/filepath"
	"strings"

	"lull/internal/fileproxy"
	"lull/sampler/internal/kfile"
)

const (
	maxLinks = 40 // as in the kernel
	// maxForeign bounds the mounts of other namespaces that are remembered.
	maxForeign = 4096
)

// A Table holds the mounts of the recorder's namespace, and those of others as they are met.
type Table struct {
	file     *kfile.File
	all      []*Mount
	byID     map[uint64]*Mount
	byNumber map[string]*Mount
	// on maps a place to the mount that covers it.
	on   map[place]*Mount
	root *Mount
}

type place struct {
	parent uint64
	path   string
}

// Open reads the mounts from the proc file system at the given folder. Without one the table is empty.
func Open(proc string) *Table {
	t := &Table{file: kfile.Open(proc + "/self/mountinfo")}
	t.load()
	return t
}

// Refresh rereads the table if anything was mounted or unmounted.
func (t *Table) Refresh() {
	if t.file.Changed() || len(t.byID) > len(t.all)+maxForeign {
		t.load()
	}
}

func (t *Table) load() {
	text, _ := t.file.Read()
	t.all, t.root = Parse(string(text)), nil
	t.byID, t.byNumber, t.on = map[uint64]*Mount{}, map[string]*Mount{}, map[place]*Mount{}
	for _, m := range t.all {
		t.add(m)
		if m.Parent != m.ID {
			t.on[place{m.Parent, m.Point}] = m
		}
		if m.Point == "/" && t.root == nil {
			t.root = m
		}
	}
	t.root = t.cross(t.root, "/")
}

func (t *Table) add(m *Mount) {
	t.byID[m.ID] = m
	if t.byNumber[m.Number] == nil {
		t.byNumber[m.Number] = m
	}
}

// cross returns the topmost mount at a path within a mount, which may be that mount itself.
func (t *Table) cross(m *Mount, path string) *Mount {
	for i := 0; m != nil && i < len(t.all); i++ {
		above := t.on[place{m.ID, path}]
		if above == nil {
			break
		}
		m = above
	}
	return m
}

// Close releases the table's file.
func (t *Table) Close() { t.file.Close() }

// All returns the mounts of the recorder's namespace.
func (t *Table) All() []*Mount { return t.all }

// ByNumber returns a mount of the file system with a device number, or nil.
func (t *Table) ByNumber(number string) *Mount { return t.byNumber[number] }

// ByID returns the mount with an ID, or nil. One that is not known is
// looked for, once, in the namespace of the process with the given folder in /proc.
func (t *Table) ByID(id uint64, process string) *Mount {
	if _, known := t.byID[id]; !known {
		t.byID[id] = nil
		for _, m := range Parse(kfile.Text(process + "/mountinfo")) {
			t.add(m)
		}
	}
	return t.byID[id]
}

// A Place is where a path leads.
type Place struct {
	// Mount holds Path. It is nil if the table does not tell.
	Mount *Mount
	// Path is the part that was followed, free of symbolic links.
	Path string
	// Info describes Path. It is nil on a mount that is not Local, where nothing is looked up.
	Info *fileproxy.Info
	// Missing counts the names after Path, which do not exist or were not looked up.
	Missing int
}

// Resolve follows an absolute path as far as it exists on Local mounts.
func (t *Table) Resolve(path string) Place {
	at := Place{Mount: t.root, Path: "/"}
	names, links := split(path), 0
	for len(names) > 0 && (at.Mount == nil || at.Mount.Local()) {
		if names[0] == ".." {
			at, names = Place{Mount: t.root, Path: "/"}, append(split(filepath.Dir(at.Path)), names[1:]...)
			continue
		}
		next := Place{Path: filepath.Join(at.Path, names[0])}
		if next.Mount = t.cross(at.Mount, next.Path); next.Mount == nil {
			next.Mount = t.outermostAt(next.Path)
		}
		if next.Mount == nil || next.Mount.Local() {
			info, err := next.Mount.Files().Lstat(next.Path)
			if err != nil {
				break
			}
			next.Info = &info
		}
		if next.Info == nil || !next.Info.IsLink() {
			at, names = next, names[1:]
			continue
		}
		// A link in /proc, such as /dev/stdout leads to, would tell of the recorder.
		target, err := next.Mount.Files().Readlink(next.Path)
		if links++; err != nil || links > maxLinks || next.Mount != nil && next.Mount.Type == "proc" {
			break
		}
		if names = append(split(target), names[1:]...); filepath.IsAbs(target) {
			at = Place{Mount: t.root, Path: "/"}
		}
	}
	at.Missing = len(names)
	return at
}

// outermostAt serves a chroot, whose mountinfo leaves out the mount that holds its root.
func (t *Table) outermostAt(path string) *Mount {
	for _, m := range t.all {
		if m.Point == path {
			return t.cross(m, path)
		}
	}
	return nil
}

func split(path string) []string {
	var names []string
	for name := range strings.SplitSeq(path, "/") {
		if name != "" && name != "." {
			names = append(names, name)
		}
	}
	return names
}
