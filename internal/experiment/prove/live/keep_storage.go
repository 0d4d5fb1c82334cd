//go:build linux

package live

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/coreos/go-systemd/v22/unit"
	"github.com/prometheus/procfs"

	"lull/internal/text/shell"
	"lull/internal/tunable"
)

// keepOnStorage is Keep for a queue or a backing device. Their names and numbers are dealt out anew at each boot or mount.
func (s Setting) keepOnStorage(value string) Keep {
	folder := filepath.Dir(s.cell.Path)
	if s.place == tunable.Queue {
		return s.keepOnDisk(filepath.Dir(folder), "queue/"+s.name, value)
	}
	if disk, err := filepath.EvalSymlinks("/sys/dev/block/" + filepath.Base(folder)); err == nil {
		return s.keepOnDisk(disk, "bdi/"+s.name, value)
	}
	mounts, _ := procfs.GetMounts() // with none, no mount is found
	for _, mount := range mounts {
		if bdi := bdiOfMount(mount, folder); bdi != "" && plainPath.MatchString(mount.MountPoint+mount.FSType) {
			return keepOnMount(mount.MountPoint, bdi, s.name, value)
		}
	}
	return s.forNow("The kernel forgets it at each mount, so set it wherever the file system is mounted.", value)
}

func (s Setting) keepOnDisk(disk, attribute, value string) Keep {
	if strings.HasPrefix(fileText(disk+"/dm/uuid"), "LVM-") && s.name == "read_ahead_kb" {
		// LVM sets the readahead at each activation, after udev.
		return Keep{"Tell LVM, which owns the volume:", "lvchange --readahead " + value + "k " + shell.Quote("/dev/mapper/"+fileText(disk+"/dm/name")), true}
	}
	match := identityOf(disk, fileText("/run/udev/data/b"+fileText(disk+"/dev")))
	if match == "" {
		return s.forNow("Nothing tells "+filepath.Base(disk)+" from other disks after a boot, so set it wherever the disk is set up.", value)
	}
	rule := fmt.Sprintf(`ACTION=="add|change", SUBSYSTEM=="block", ENV{DEVTYPE}=="disk", %s, ATTR{%s}="%s"`, match, attribute, value)
	return Keep{"Add this to /etc/udev/rules.d/99-zz-lull.rules:", rule, true}
}

var (
	// What lasts of a disk, best first: its files in sysfs, and then what udev has found out.
	identityFiles      = []string{"dm/uuid", "dm/name", "wwid", "device/wwid", "serial", "loop/backing_file"}
	identityProperties = []string{"MD_UUID", "ID_WWN_WITH_EXTENSION", "ID_PART_TABLE_UUID", "ID_FS_UUID", "ID_SERIAL", "ID_PATH"}
	// notLiteral is what a rule would read as a pattern, or cannot hold.
	notLiteral = regexp.MustCompile(`[^ -~]|["*?[\\|]`)
)

// identityOf returns the part of a udev rule that matches a disk under any name, or "". known is udev's entry for the disk.
func identityOf(disk, known string) string {
	match := func(key, value string) string {
		value = notLiteral.ReplaceAllStringFunc(value, func(char string) string { return strings.Repeat("?", len(char)) })
		return key + `=="` + value + `"`
	}
	for _, file := range identityFiles {
		if value := fileText(disk + "/" + file); value != "" && !strings.HasSuffix(value, " (deleted)") {
			return match("ATTR{"+file+"}", value)
		}
	}
	for _, property := range identityProperties {
		_, rest, _ := strings.Cut("\n"+known, "\nE:"+property+"=")
		if value, _, _ := strings.Cut(rest, "\n"); value != "" {
			return match("ENV{"+property+"}", value)
		}
	}
	return ""
}

// plainPath needs no quoting, in a unit or in a shell. Any user can choose the place and the type of a FUSE mount.
var plainPath = regexp.MustCompile(`^[\pL\pN/._+,:=@-]+$`)

// bdiOfMount returns shell words that lead to a mount's backing device at any later time, or "" if that is not the one in a folder now.
func bdiOfMount(mount *procfs.MountInfo, folder string) string {
	find := "$$(findmnt -frn -t " + mount.FSType + " -M " + mount.MountPoint + " -o "
	if suffix, found := strings.CutPrefix(filepath.Base(folder), mount.MajorMinorVer); found && (suffix == "" || suffix == "-fuseblk") {
		return "/sys/class/bdi/" + find + "MAJ:MIN)" + suffix
	}
	if mount.FSType != "btrfs" { // another's source may be a path on a file system that hangs
		return ""
	}
	if device, err := filepath.EvalSymlinks(mount.Source); err == nil {
		systems, _ := filepath.Glob("/sys/fs/btrfs/*/devices/" + filepath.Base(device))
		for _, member := range systems {
			if bdi := filepath.Dir(filepath.Dir(member)) + "/bdi"; inodeOf(bdi) == inodeOf(folder) {
				return bdi
			}
		}
	}
	return ""
}

// keepOnMount gives a service that follows each mount. A udev rule would come too early: it cannot tell which mount
// a backing device is for, and FUSE, btrfs and the rule of nfs-utils all set the readahead after it.
func keepOnMount(point, bdi, name, value string) Keep {
	mount := unit.UnitNamePathEscape(point)
	service := "lull-" + strings.ReplaceAll(mount, `\x2d`, "_") + "-" + name + ".service"
	return Keep{"Save this as /etc/systemd/system/" + service + ", and run systemctl enable --now on it:", strings.Join([]string{
		"[Unit]",
		"After=" + mount + ".mount",
		"[Service]",
		"Type=oneshot",
		"ExecStartPre=-udevadm settle",
		"ExecStart=sh -c 'echo " + value + " >" + bdi + "/" + name + "'",
		"[Install]",
		"WantedBy=" + mount + ".mount",
	}, "\n"), true}
}
