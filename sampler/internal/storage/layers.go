//go:build linux

package storage

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"lull/recording"
	"lull/sampler/internal/kfile"
)

// A layer is what a disk does in a stack. Its fields are as in recording.Device.
type layer struct {
	kind       string
	alias      recording.Name
	noRequests bool
}

// mapperKinds goes by the prefix that each tool gives its devices' UUIDs, since sysfs does not show dm's targets.
var mapperKinds = map[string]string{"LVM": "lvm", "CRYPT": "crypt", "mpath": "multipath"}

func (f *Finder) layerOf(d *disk) layer {
	_, err := os.Stat(d.folder + "/mq")
	l := layer{kind: kfile.Text(d.folder + "/md/level"), alias: recording.Name(kfile.Text(d.folder + "/dm/name")), noRequests: err != nil}
	tool, rest, _ := strings.Cut(kfile.Text(d.folder+"/dm/uuid"), "-")
	// cryptsetup's siblings use its prefix too.
	encrypts := !strings.HasPrefix(rest, "VERITY") && !strings.HasPrefix(rest, "INTEGRITY") && !strings.HasPrefix(rest, "SUBDEV")
	switch {
	case mapperKinds[tool] != "" && encrypts:
		l.kind = mapperKinds[tool]
	case l.alias != "":
		l.kind = "dm"
	case kfile.Text(d.folder+"/loop/backing_file") != "":
		l.kind = "loop"
	case len(f.nvmePaths(d.name)) > 0:
		l.kind = "multipath"
	}
	return l
}

// With NVMe's own multipath, the requests of nvme0n1 go to hidden disks such as nvme0c2n1, which are no slaves of it.
var (
	nvmeDevice = regexp.MustCompile(`^(nvme\d+)(n\d+)$`)
	nvmePath   = regexp.MustCompile(`^(nvme\d+)c\d+(n\d+)$`)
)

func (f *Finder) nvmePaths(name string) []string {
	parts := nvmeDevice.FindStringSubmatch(name)
	if parts == nil {
		return nil
	}
	paths, _ := filepath.Glob(f.sys + "/block/" + parts[1] + "c*" + parts[2])
	for i, path := range paths {
		paths[i] = filepath.Base(path)
	}
	return paths
}
