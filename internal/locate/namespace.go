//go:build linux

package locate

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// JoinHostCgroups starts this program anew in the cgroup namespace of process 1, if it is in a container that
// was given the host's processes and the host's cgroup tree. Otherwise it does nothing.
//
// Kubernetes leaves only a privileged pod in the host's cgroup namespace. From any other, /proc gives
// every cgroup as a path like /../../x, which leads to no folder of the tree, and so to no limit.
func JoinHostCgroups() error {
	const hosts = "/proc/1/ns/cgroup"
	theirs, err := os.Readlink(hosts)
	if ours, _ := os.Readlink("/proc/self/ns/cgroup"); err != nil || ours == theirs {
		return nil
	}
	mounts, _ := procfs.GetMounts() // with none, there is no tree
	if !slices.ContainsFunc(mounts, func(m *procfs.MountInfo) bool {
		return strings.HasPrefix(m.FSType, "cgroup") && strings.HasPrefix(m.MountPoint, hierarchies[0]) && strings.HasPrefix(m.Root, "/..")
	}) {
		return nil
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	namespace, err := os.Open(hosts)
	if err != nil {
		return err
	}
	defer namespace.Close()
	// A namespace is joined by one thread, and exec makes that the only one.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := unix.Setns(int(namespace.Fd()), unix.CLONE_NEWCGROUP); err != nil {
		return fmt.Errorf("joining the host's cgroup namespace needs CAP_SYS_ADMIN: %w", err)
	}
	return unix.Exec(self, os.Args, os.Environ())
}
