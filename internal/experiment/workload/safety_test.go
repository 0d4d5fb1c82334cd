//go:build linux

package workload

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"lull/test/lab"
	"lull/test/lab/need"
)

func TestExistingDataIsOnlyRead(t *testing.T) {
	file := filepath.Join(lab.Dir(t), "precious")
	lab.WriteFile(t, file, lab.MiB)
	for _, path := range []string{file, lab.SizedDisk(t, "", lab.MiB).Device} {
		before, _ := os.ReadFile(path)
		if got := mustBench(t, Bench{Path: path}); len(got) != 4 || got[0].work != lab.MiB {
			t.Errorf("%s: got %d phases, the first %+v", path, len(got), got[0])
		}
		for _, phase := range []Phase{Write, Rewrite, RandomWrite, CharWrite} {
			_, err := tryBench(t, Bench{Path: path, Phases: []Phase{Read, phase}})
			wantError(t, err, "--overwrite")
		}
		_, err := tryBench(t, Bench{Path: path, Options: Options{Size: 2 * lab.MiB}})
		wantError(t, err, "fewer than the --size")
		if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
			t.Fatalf("%s changed", path)
		}

		const half = lab.MiB / 2
		mustBench(t, Bench{Path: path, Overwrite: true, Options: Options{Size: half}})
		after, _ := os.ReadFile(path)
		if bytes.Equal(before[:half], after[:half]) || !bytes.Equal(before[half:], after[half:]) {
			t.Errorf("%s: --overwrite must change the first --size bytes, and no more", path)
		}
	}
}

func TestDeviceInUseIsRefused(t *testing.T) {
	_, err := Bench{Path: smallDisk(t).Device, Overwrite: true}.Check()
	wantError(t, err, "mounted or busy")

	raw := lab.SizedDisk(t, "", lab.MiB)
	device, err := os.Open(raw.Device)
	if err != nil {
		t.Fatal(err)
	}
	defer device.Close()
	holder := exec.Command("sleep", "60")
	holder.Stdin = device
	if err := holder.Start(); err != nil {
		t.Fatal(err)
	}
	_, err = Bench{Path: raw.Device, Overwrite: true}.Check()
	wantError(t, err, "in use by process")
	_ = holder.Process.Kill()
	_ = holder.Wait()
}

func TestWhatCannotWorkIsSaidFirst(t *testing.T) {
	need.Root(t)
	disk, memory := smallDisk(t).Mount, lab.Dir(t)
	if err := unix.Mount("none", memory, "ramfs", 0, ""); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Unmount(memory, 0) })
	for want, b := range map[string]Bench{
		"not enough space":        {Path: disk, Options: Options{Size: 1 << 40}},
		"needs a multiple of":     {Path: disk, Options: Options{Direct: true, BlockSize: 1000}},
		"does not support direct": {Path: memory, Options: Options{Direct: true, Size: lab.MiB}},
		"half of the memory":      {Path: disk, Options: Options{Threads: 1024, Depth: 4096}},
		"no such file":            {Path: filepath.Join(disk, "no", "folder")},
		"not a file, a folder":    {Path: os.DevNull},
	} {
		phases, err := tryBench(t, b)
		wantError(t, err, want)
		if len(phases) > 0 {
			t.Errorf("%s: a phase ran", want)
		}
	}
	if warnings, _ := (Bench{Path: memory}).Check(); !strings.Contains(strings.Join(warnings, ""), "kept in memory") {
		t.Errorf("warnings: %q", warnings)
	}
	wantEmpty(t, disk)
	wantEmpty(t, memory)
}

func TestDiskThatFillsUp(t *testing.T) {
	disk := smallDisk(t).Mount
	for _, phase := range []Phase{Write, CreateFiles} {
		hog, err := os.Create(filepath.Join(disk, "hog"))
		if err != nil {
			t.Fatal(err)
		}
		b := Bench{Path: disk, Phases: []Phase{phase}, Options: Options{Size: 8 * lab.MiB, Files: 2000, Threads: 2}}
		fill := func(string) { _ = unix.Fallocate(int(hog.Fd()), 0, 0, 64*lab.MiB) }
		phases, err := listen(t, fill, func(r *Reporter) error { return b.Run(context.Background(), r) })
		wantError(t, err, "filled up")
		if len(phases) != 1 || phases[0].unmeasured == "" {
			t.Errorf("%s: a failed phase must be unmeasured", phase)
		}
		if err := errors.Join(hog.Close(), os.Remove(hog.Name()), syncFolder(disk)); err != nil {
			t.Fatal(err)
		}
		wantEmpty(t, disk)
	}
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	defer folder.Close()
	return unix.Syncfs(int(folder.Fd()))
}

func TestFaultInAMappingIsAnError(t *testing.T) {
	path := filepath.Join(lab.Dir(t), "file")
	lab.WriteFile(t, path, lab.MiB)
	b := Bench{Path: path, Phases: []Phase{Read}, Options: Options{Mmap: true}}
	_, err := listen(t, func(string) { _ = os.Truncate(path, 0) }, func(r *Reporter) error { return b.Run(context.Background(), r) })
	wantError(t, err, "the file shrank")
}

func endless(folder string) Bench {
	return Bench{Path: folder, Phases: []Phase{ReadFiles}, Options: Options{Files: 20, Cache: Warm, Duration: time.Hour}}
}

func TestInterruptLeavesNothing(t *testing.T) {
	disk := smallDisk(t).Mount
	ctx, cancel := context.WithCancel(context.Background())
	_, err := listen(t, func(string) { cancel() }, func(r *Reporter) error { return endless(disk).Run(ctx, r) })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	wantEmpty(t, disk)
}

func TestKillLeavesNothing(t *testing.T) {
	const variable = "LULL_TEST_FOLDER"
	if folder := os.Getenv(variable); folder != "" {
		t.Fatal(endless(folder).Run(context.Background(), &Reporter{fd: unix.Stdout}))
	}
	disk := smallDisk(t).Mount
	child := exec.Command(os.Args[0], "-test.run=^TestKillLeavesNothing$")
	child.Env, child.SysProcAttr = append(os.Environ(), variable+"="+disk), &syscall.SysProcAttr{Setpgid: true}
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	lines, theirs := os.NewFile(uintptr(ends[0]), "recorder"), os.NewFile(uintptr(ends[1]), "workload")
	defer lines.Close()
	child.Stdout = theirs
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	theirs.Close()
	_, _ = lines.Read(make([]byte, 1))
	if len(leftovers(disk)) != 1 {
		t.Errorf("while it runs, there is %v", leftovers(disk))
	}
	_ = unix.Kill(-child.Process.Pid, unix.SIGKILL)
	_ = child.Wait()
	for start := time.Now(); len(leftovers(disk)) > 0 && time.Since(start) < 20*time.Second; {
		time.Sleep(20 * time.Millisecond)
	}
	wantEmpty(t, disk)
}
