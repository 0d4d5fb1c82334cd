package index

import (
	"cmp"
	"slices"
	"strings"

	"lull/analyze/cause"
	"lull/recording"
)

var networkFileSystems = []string{"nfs", "nfs4", "cifs", "smb3", "ceph", "9p", "afs", "lustre"}

// servedBy returns the cause of a wait for a file system of this type, or "" if it has no server.
func servedBy(fsType string) cause.Cause {
	switch {
	case slices.Contains(networkFileSystems, fsType):
		return cause.Network
	case strings.HasPrefix(fsType, "fuse") || fsType == "virtiofs":
		return cause.FUSE
	}
	return ""
}

// served describes the file system with a server that the workload keeps data on, if there is one.
type served struct {
	cause cause.Cause
	// alone is true if the workload uses no disk. Otherwise plainDisks is true if none of its disks ends reads in a task.
	alone, plainDisks bool
}

func findServed(run *recording.Run) (s served) {
	s.alone, s.plainDisks = len(run.Devices) == 0, !slices.ContainsFunc(run.Devices, func(d recording.Device) bool { return d.NoRequests })
	for _, setting := range run.Settings {
		switch {
		case setting.Name != "fstype":
		case setting.Scope == "files":
			s.cause = servedBy(setting.Value)
		case setting.Value != "ext4" && setting.Value != "xfs":
			s.plainDisks = false // others check or decompress in workers
		}
	}
	return s
}

// mappedRead returns the cause of a wait for a mapped page. Its stack is the same on
// every file system, so the file's mount has to tell, or without that the workload's mounts and what ended the wait.
func (s served) mappedRead(file recording.Object, wake recording.Wake) cause.Cause {
	// An overlay maps the file of whichever layer holds it. A redacted mount is one word, with no options.
	if fsType, _, known := strings.Cut(string(file.Mount), " "); known && fsType != "overlay" {
		return cmp.Or(servedBy(fsType), cause.Read)
	}
	byDisk := wake >= recording.WakeDiskRead
	if s.cause == "" || byDisk || !s.alone && (wake != recording.WakeTask || !s.plainDisks) {
		return cause.Read
	}
	return s.cause
}
