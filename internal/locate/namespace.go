//go:build linux

package locate

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// JoinHost starts this program anew in the cgroup and host name namespaces of process 1, if it is in a container
// that was given the host's processes and the host's cgroup tree. Otherwise it does nothing.
//
// Kubernetes leaves only a privileged pod in the host's cgroup namespace. From any other, /proc gives
// every cgroup as a path like /../../x, which leads to no folder of the tree, and so to no limit.
// And recordings would have the pod's name for their host.
func JoinHost() error {
	theirs, _ := os.Readlink("/proc/1/ns/cgroup") // joining tells why not
	if ours, _ := os.Readlink("/proc/self/ns/cgroup"); ours == theirs || !strings.HasPrefix(CgroupOf(1), "/..") {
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
	// A namespace is joined by one thread, and exec makes that the only one.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cmp.Or(join("uts"), join("cgroup")); err != nil {
		return fmt.Errorf("joining the host's namespaces needs CAP_SYS_ADMIN and CAP_SYS_PTRACE: %w", err)
	}
	return unix.Exec(self, os.Args, os.Environ())
}

func join(kind string) error {
	namespace, err := os.Open("/proc/1/ns/" + kind)
	if err != nil {
		return err
	}
	defer namespace.Close()
	return unix.Setns(int(namespace.Fd()), 0)
}
