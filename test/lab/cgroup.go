//go:build linux

package lab

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"lull/test/lab/need"
)

const cgroupRoot = "/sys/fs/cgroup"

// A Group is a cgroup that a test made. What is still in it when the test ends is killed.
type Group struct {
	Path       string
	V2         bool
	controller string
	t          testing.TB
}

// Cgroup makes a group below this process's own, in the version 1 or version 2 tree that
// has the controller. Controllers go by their version 2 names, such as cpu, io and memory.
func Cgroup(t testing.TB, controller string) *Group {
	t.Helper()
	need.Root(t)
	own, v2 := ownCgroup(read(t, "/proc/self/cgroup"), controller)
	offered, _ := os.ReadFile(filepath.Join(own, "cgroup.subtree_control")) // absent means none
	if v2 && !slices.Contains(strings.Fields(string(offered)), controller) {
		need.Missing(t, fmt.Sprintf("needs the %s controller to be on below %s", controller, own))
	}
	return (&Group{Path: own, V2: v2, controller: controller, t: t}).below()
}

func ownCgroup(membership, controller string) (dir string, v2 bool) {
	if controller == "io" {
		controller = "blkio"
	}
	dir = cgroupRoot
	for line := range strings.Lines(membership) {
		switch fields := strings.SplitN(strings.TrimSpace(line), ":", 3); {
		case slices.Contains(strings.Split(fields[1], ","), controller):
			return filepath.Join(cgroupRoot, controller, fields[2]), false
		case fields[1] == "":
			dir = filepath.Join(cgroupRoot, fields[2])
		}
	}
	return dir, true
}

// Child makes a group below this one, which under version 2 can then hold no process itself.
func (g *Group) Child() *Group {
	g.t.Helper()
	if g.V2 {
		g.Set("cgroup.subtree_control", "+"+g.controller)
	}
	return g.below()
}

func (g *Group) below() *Group {
	g.t.Helper()
	child := *g
	var err error
	child.Path, err = os.MkdirTemp(g.Path, "lull-lab-")
	check(g.t, err)
	undo(g.t, child.remove)
	check(g.t, os.Chmod(child.Path, 0o755))
	return &child
}

func (g *Group) remove() error {
	members, err := os.ReadFile(filepath.Join(g.Path, "cgroup.procs"))
	if err != nil {
		return err
	}
	for member := range strings.FieldsSeq(string(members)) {
		if pid, _ := strconv.Atoi(member); pid > 0 && pid != os.Getpid() {
			_ = unix.Kill(pid, unix.SIGKILL) // it may have ended already
		}
	}
	return os.Remove(g.Path)
}

// Get reads one of the group's files.
func (g *Group) Get(file string) string {
	g.t.Helper()
	return read(g.t, filepath.Join(g.Path, filepath.Base(file)))
}

// Set writes one of the group's files.
func (g *Group) Set(file string, value any) *Group {
	g.t.Helper()
	check(g.t, write(filepath.Join(g.Path, filepath.Base(file)), value))
	return g
}

// LimitCPU allows a share of one CPU in each default period of 100 ms.
func (g *Group) LimitCPU(share float64) *Group {
	g.t.Helper()
	const periodMicroseconds = 100_000
	if g.V2 {
		return g.Set("cpu.max", int(share*periodMicroseconds))
	}
	return g.Set("cpu.cfs_quota_us", int(share*periodMicroseconds))
}

// LimitMemory sets the hard limit, which counts the page cache.
func (g *Group) LimitMemory(bytes int64) *Group {
	g.t.Helper()
	if g.V2 {
		return g.Set("memory.max", bytes)
	}
	return g.Set("memory.limit_in_bytes", bytes)
}

var throttleFiles = map[string]string{
	"rbps": "read_bps_device", "wbps": "write_bps_device", "riops": "read_iops_device", "wiops": "write_iops_device",
}

// LimitIO limits rbps, wbps, riops or wiops on the device with a number such as 7:3.
func (g *Group) LimitIO(device, kind string, perSecond int64) *Group {
	g.t.Helper()
	if g.V2 {
		return g.Set("io.max", fmt.Sprintf("%s %s=%d", device, kind, perSecond))
	}
	return g.Set("blkio.throttle."+throttleFiles[kind], fmt.Sprintf("%s %d", device, perSecond))
}

// Inside wraps a command so that it alone joins the group, as cgexec or systemd-run would.
func (g *Group) Inside(argv ...string) []string {
	return append([]string{"sh", "-c", `echo $$ >"$0/cgroup.procs" && exec "$@"`, g.Path}, argv...)
}
