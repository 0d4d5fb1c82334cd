//go:build linux

package lab

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"lull/test/lab/need"
)

// FUSE shows a folder through bindfs, which caches no attributes. After hang, it answers nothing until the test's clean-up reaches that call.
func FUSE(t testing.TB, source string) (mount string, hang func()) {
	t.Helper()
	need.Root(t)
	mount = Dir(t)
	server := Neighbour(t, "bindfs", "bindfs", "-f", "-o", "attr_timeout=0,entry_timeout=0,kernel_cache", source, mount)
	check(t, eventually(func() error {
		if !strings.Contains(read(t, "/proc/self/mountinfo"), " "+mount+" ") {
			return errors.New("bindfs has not mounted " + mount)
		}
		return nil
	}))
	undo(t, func() error { return os.NewSyscallError("umount", unix.Unmount(mount, unix.MNT_DETACH)) })
	return mount, func() {
		t.Helper()
		check(t, unix.Kill(server, unix.SIGSTOP))
		t.Cleanup(func() { _ = unix.Kill(server, unix.SIGCONT) })
		check(t, unix.Waitid(unix.P_PID, server, new(unix.Siginfo), unix.WSTOPPED, nil))
	}
}

// Overlay mounts an overlay on a lower layer.
func Overlay(t testing.TB, lower string) (mount string) {
	t.Helper()
	need.Root(t)
	mount = Dir(t)
	err := unix.Mount("overlay", mount, "overlay", 0, fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s", lower, Dir(t), Dir(t)))
	if err != nil {
		need.Missing(t, "needs overlayfs: "+err.Error())
	}
	undo(t, func() error { return os.NewSyscallError("umount", unix.Unmount(mount, unix.MNT_DETACH)) })
	return mount
}
