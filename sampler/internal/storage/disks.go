//go:build linux

package storage

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lull/recording"
	"lull/sampler/internal/kfile"
	"lull/sampler/internal/mounts"
)

// maxDepth bounds stacks of overlays, which stale paths can make circular.
const maxDepth = 8

// A disk is a whole block device, as it last was.
type disk struct {
	name, number, folder string
	// identity changes when the name passes to another device.
	identity string
	lower    []*disk
	settings []recording.Setting
	layer
}

// disk describes a device and those beneath it. It returns nil if sysfs has no such device,
// or if it is among those above it, as when a mount covers the path of a loop device's file.
func (f *Finder) disk(name string, above ...string) *disk {
	if slices.Contains(above, name) {
		return nil
	}
	folder := f.sys + "/block/" + strings.ReplaceAll(name, "/", "!")
	d := &disk{name: name, number: kfile.Text(folder + "/dev"), folder: folder, identity: identity(folder)}
	if known := f.disks[name]; known != nil && known.identity == d.identity {
		return known
	}
	if d.number == "" && kfile.Text(folder+"/hidden") != "1" {
		return nil
	}
	d.layer, d.settings = f.layerOf(d), f.diskSettings(d)
	// Where there are no requests, the flag need not mean anything: on 6.1, dm counts though it is 0.
	if kfile.Text(folder+"/queue/iostats") == "0" && !d.noRequests {
		f.builder.Note("The kernel keeps no statistics for " + name + ", since its queue/iostats is 0.")
	}
	lower := append(f.wholeDisks(folder+"/slaves"), f.nvmePaths(name)...)
	if backing := kfile.Text(folder + "/loop/backing_file"); backing != "" {
		lower = f.disksOfPath(strings.TrimSuffix(backing, " (deleted)"))
	}
	for _, below := range lower {
		if found := f.disk(below, append(above, name)...); found != nil {
			d.lower = append(d.lower, found)
		}
	}
	f.disks[name] = d
	return d
}

func identity(folder string) string {
	backing := strings.TrimSuffix(kfile.Text(folder+"/loop/backing_file"), " (deleted)")
	return kfile.Text(folder+"/dev") + " " + kfile.Text(folder+"/diskseq") + " " + backing
}

// wholeDisk returns the name of the disk that a link in sysfs leads to, or whose partition it leads to.
func (f *Finder) wholeDisk(link string) string {
	folder, err := filepath.EvalSymlinks(link)
	if err != nil || link == "" {
		return ""
	}
	if kfile.Text(folder+"/partition") != "" {
		folder = filepath.Dir(folder)
	}
	return strings.ReplaceAll(filepath.Base(folder), "!", "/")
}

// wholeDisks returns the disks of a folder of links, with sdb before sdaa and loop9 before loop10.
func (f *Finder) wholeDisks(folder string) []string {
	var names []string
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if name := f.wholeDisk(folder + "/" + entry.Name()); name != "" {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
	return slices.Compact(names)
}

// disksOfPath returns the disks of a file, or the disk that it is.
func (f *Finder) disksOfPath(path string) []string {
	at := f.mounts.Resolve(path)
	if at.Missing == 0 && at.Info != nil && blockNumber(at.Info) != "" {
		return f.disksOf(&mounts.Mount{Number: blockNumber(at.Info)}, 0)
	}
	if at.Missing > 1 && at.Info != nil {
		return nil // a path of another namespace
	}
	return f.disksOf(at.Mount, 0)
}

// disksOf returns the disks directly beneath a file system.
func (f *Finder) disksOf(m *mounts.Mount, depth int) []string {
	switch {
	case m == nil || depth > maxDepth:
		return nil
	case m.Type == "overlay":
		return f.overlayDisks(m, depth)
	case m.Type == "btrfs":
		if folder := f.btrfsFolder(m); folder != "" {
			return f.wholeDisks(folder + "/devices")
		}
	}
	if name := f.wholeDisk(f.deviceLink(m)); name != "" {
		return []string{name}
	}
	return nil
}

// deviceLink returns the link in sysfs to a file system's device or partition, or "".
func (f *Finder) deviceLink(m *mounts.Mount) string {
	if !strings.HasPrefix(m.Number, "0:") {
		return f.sys + "/dev/block/" + m.Number
	}
	if !m.Local() || !strings.HasPrefix(m.Source, "/dev/") {
		return ""
	}
	if at := f.mounts.Resolve(m.Source); at.Missing == 0 && at.Info != nil && blockNumber(at.Info) != "" {
		return f.sys + "/dev/block/" + blockNumber(at.Info)
	}
	return f.sys + "/class/block/" + filepath.Base(m.Source)
}

// btrfsFolder returns the file system's folder in sysfs, which lists all its devices.
func (f *Finder) btrfsFolder(m *mounts.Mount) string {
	link := f.deviceLink(m)
	device, err := filepath.EvalSymlinks(link)
	if err != nil || link == "" {
		return ""
	}
	entries, _ := os.ReadDir(f.sys + "/fs/btrfs")
	for _, entry := range entries {
		folder := f.sys + "/fs/btrfs/" + entry.Name()
		if _, err := os.Lstat(folder + "/devices/" + filepath.Base(device)); err == nil {
			return folder
		}
	}
	return ""
}

// bdiOf returns the folder of a file system's own readahead and writeback settings, or "".
func (f *Finder) bdiOf(m *mounts.Mount) string {
	if m.Type == "btrfs" {
		if folder := f.btrfsFolder(m); folder != "" {
			return folder + "/bdi"
		}
	}
	if strings.HasPrefix(m.Number, "0:") {
		return f.sys + "/class/bdi/" + m.Number
	}
	return ""
}
