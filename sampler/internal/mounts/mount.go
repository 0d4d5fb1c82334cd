//go:build linux

// Package mounts tells which file system holds a file, without asking one that has a server.
package mounts

import (
	"slices"
	"strconv"
	"strings"

	"lull/internal/fileproxy"
)

// A Mount is one line of mountinfo.
type Mount struct {
	ID, Parent uint64
	// Number is "major:minor". The major is 0 unless the file system has exactly one device.
	Number string
	// Root is the folder of the file system that appears at Point.
	Root, Point  string
	Type, Source string
	// Options are those of the mount and then those of the file system.
	Options []string
}

// Parse reads the text of a mountinfo file, and skips malformed lines.
func Parse(text string) []*Mount {
	var all []*Mount
	for line := range strings.Lines(text) {
		before, after, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " - ")
		mount, super := strings.Split(before, " "), strings.SplitN(after, " ", 3)
		if len(mount) < 6 || len(super) < 3 {
			continue
		}
		m := &Mount{
			Number: mount[2], Root: unescape(mount[3]), Point: unescape(mount[4]),
			Type: super[0], Source: unescape(super[1]),
		}
		m.ID, _ = strconv.ParseUint(mount[0], 10, 64)
		m.Parent, _ = strconv.ParseUint(mount[1], 10, 64)
		for option := range strings.SplitSeq(mount[5]+","+super[2], ",") {
			m.Options = append(m.Options, unescape(option))
		}
		all = append(all, m)
	}
	return all
}

// unescape undoes the octal escapes, such as \040 for a space.
func unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var plain []byte
	for i := 0; i < len(text); i++ {
		char := text[i]
		if char == '\\' && i+4 <= len(text) {
			if code, err := strconv.ParseUint(text[i+1:i+4], 8, 8); err == nil {
				char = byte(code)
				i += 3
			}
		}
		plain = append(plain, char)
	}
	return string(plain)
}

var (
	localTypes = strings.Fields(`ext2 ext3 ext4 xfs btrfs bcachefs f2fs zfs jfs reiserfs nilfs2 vfat exfat ntfs ntfs3
		hfsplus udf iso9660 squashfs erofs ubifs overlay tmpfs ramfs rootfs`)
	virtualTypes = strings.Fields(`proc sysfs devtmpfs devpts cgroup cgroup2 debugfs tracefs securityfs configfs bpf
		mqueue hugetlbfs pstore efivarfs selinuxfs fusectl binfmt_misc nsfs rpc_pipefs`)
)

// Virtual reports whether the file system holds the kernel's interfaces and no data.
func (m *Mount) Virtual() bool { return slices.Contains(virtualTypes, m.Type) }

// Local reports whether the kernel itself answers a stat. An unknown type is taken to have a server.
func (m *Mount) Local() bool { return slices.Contains(localTypes, m.Type) || m.Virtual() }

// Files is the way to look at the mount's files. Even a Local one hangs with its disk, or with a layer of an overlay. m may be nil.
func (m *Mount) Files() fileproxy.FileSystem {
	if m == nil {
		return "unknown"
	}
	return fileproxy.FileSystem(m.Number)
}

// Within returns the rest of a path that is the folder, or lies below it. The rest is empty or begins with a slash.
func Within(path, folder string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(path, strings.TrimSuffix(folder, "/"))
	return rest, ok && (rest == "" || rest[0] == '/')
}
