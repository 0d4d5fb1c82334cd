//go:build linux

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"lull/recording"
	"lull/test/lab"
	"lull/test/lab/need"
)

func buildTouchy(t *testing.T) string {
	t.Helper()
	need.Root(t)
	path := lab.Dir(t) + "/touchy"
	lab.Run(t, "gcc", "-O1", "-o", path, "testdata/touchy.c")
	return path
}

// startSpinner returns once the program needs no more of its file systems.
func startSpinner(t *testing.T, program, file string) *process {
	t.Helper()
	command := exec.Command(program, "spin", "60", file)
	ready, _ := command.StdoutPipe()
	p := start(t, command)
	if _, err := ready.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	return p
}

// endsSoon fails the test where wait would hang.
func (p *process) endsSoon() result {
	p.t.Helper()
	await(p.t, fmt.Sprint("the end of ", p.Args), func() bool {
		var info unix.Siginfo
		return unix.Waitid(unix.P_PID, p.Process.Pid, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil) == nil && info.Signo != 0
	})
	return p.wait()
}

func TestAWorkloadKeepsItsLease(t *testing.T) {
	touchy, disk := buildTouchy(t), lab.Disk(t, "ext4")
	lull(t, "run", "-q", "-o", newOutput(t), "--", touchy, "lease", disk.Mount+"/leased").want(0)
}

func TestAWorkloadCanUnmountWhatItHasClosed(t *testing.T) {
	touchy, disk := buildTouchy(t), lab.Disk(t, "ext4")
	file, err := os.Create(disk.Mount + "/scattered")
	// Many extents make any look at the file long.
	for at := int64(0); err == nil && at < 8000; at++ {
		_, err = file.WriteAt(make([]byte, 4096), at*8192)
	}
	if file.Close(); err != nil {
		t.Fatal(err)
	}
	lull(t, "run", "-q", "-o", newOutput(t), "--", touchy, "unmount", disk.Device, disk.Mount, file.Name()).want(0)
}

func TestLullEndsBesideAnOverlayOnAHungLayer(t *testing.T) {
	touchy, source := buildTouchy(t), lab.Dir(t)
	lab.WriteFile(t, source+"/data", 2*lab.MiB)
	lab.Run(t, "cp", touchy, source)
	layer, hang := lab.FUSE(t, source)
	overlay := lab.Overlay(t, layer)
	workload, output := startSpinner(t, overlay+"/touchy", overlay+"/data"), newOutput(t)
	hang()

	endless := start(t, lullCommand(t, "daemon", "--state-dir", lab.Dir(t)+"/state"))
	start(t, lullCommand(t, "attach", "-p", fmt.Sprint(workload.Process.Pid), "-d", "300ms", "-o", output)).endsSoon().want(0)
	start(t, lullCommand(t, "run", "-o", newOutput(t), "--", "true", overlay+"/other")).endsSoon().want(0)
	start(t, lullCommand(t, "top", "--count", "1")).endsSoon().want(0)
	if err := endless.Process.Signal(unix.SIGTERM); err != nil {
		t.Fatal(err)
	}
	endless.endsSoon().want(0)
	if names := workloadNames(readRuns(t, output)[0]); !slices.Equal(names, []string{"touchy"}) {
		t.Errorf("it followed %q", names)
	}
}

func TestProgramsOnAHungMountCostOthersNoNames(t *testing.T) {
	touchy, source, output := buildTouchy(t), lab.Dir(t), newOutput(t)
	mount, hang := lab.FUSE(t, source)
	for i := range 6 {
		lab.Run(t, "cp", touchy, fmt.Sprint(source, "/stuck", i))
		startSpinner(t, fmt.Sprint(mount, "/stuck", i), os.DevNull)
	}
	hang()
	recorder := start(t, lullCommand(t, "attach", "--all", "-q", "-o", output))
	hasFrame := func(function, module string) func() bool {
		return func() bool {
			time.Sleep(100 * time.Millisecond)
			soFar, _ := recording.ReadFile(output)
			return soFar != nil && len(soFar.Runs) > 0 && slices.ContainsFunc(soFar.Runs[0].Frames, func(f recording.Frame) bool {
				return f.Function == function && f.Module == module
			})
		}
	}
	await(t, "the stuck programs' frames", hasFrame(recording.UnknownFunction, mount+"/stuck5"))
	startSpinner(t, touchy, os.DevNull)
	await(t, "the healthy program's function", hasFrame("hot_function", touchy))
	if err := recorder.Process.Signal(unix.SIGTERM); err != nil {
		t.Fatal(err)
	}
	recorder.endsSoon()
}
