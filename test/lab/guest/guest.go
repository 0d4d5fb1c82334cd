// Package guest boots Debian's kernels under QEMU, with no network and no KVM,
// to run what is unsafe or impossible on the machine itself.
package guest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// A Kernel is a series of Linux releases.
type Kernel string

// The series that `make guest-kernels` fetches.
const (
	Linux61  Kernel = "6.1"
	Linux612 Kernel = "6.12"
)

// Kernels lists every series, oldest first.
var Kernels = []Kernel{Linux61, Linux612}

// ScratchDisk is the guest's name for the disk that Options.DiskMiB asks for.
const ScratchDisk = "/dev/vda"

// ErrMissing marks the errors that say that this machine lacks a part of the guest.
var ErrMissing = errors.New("cannot boot a guest")

// Options describe a guest. It always has busybox, /proc, /sys, /dev, tracefs, a
// tmpfs on /tmp, and a cgroup v2 tree with the cpu, cpuset, io, memory and pids controllers on.
type Options struct {
	// Script is run as root by busybox's shell, in /work, with no input and no terminal.
	Script string
	// Programs are paths, or names on PATH. Each goes to /usr/bin with its shared libraries.
	// One that is called lull also sets $LULL_BINARY.
	Programs []string
	// Files maps paths in the guest, absolute or below /work, to files or folders here.
	Files map[string]string
	// Modules are loaded before the script. Each is a name and its parameters, as in
	// "scsi_debug max_queue=1". The script can itself load those in StockModules.
	Modules []string
	// Env holds NAME=VALUE pairs.
	Env []string
	// CommandLine is added to the kernel's.
	CommandLine string
	// DiskMiB is the size of the blank ScratchDisk. Zero means none.
	DiskMiB int
	// MemoryMiB is 1024, CPUs is 2 and Timeout is three minutes, unless they are set.
	MemoryMiB, CPUs int
	Timeout         time.Duration
	// Stream, if set, gets the script's output as it comes.
	Stream io.Writer
}

// A Result is what a guest left behind.
type Result struct {
	// Output holds the script's standard output and standard error.
	Output string
	Status int
	// Console holds the kernel's warnings and worse.
	Console string
}

// Boot runs a script in a new guest. A failing script is not an error, but an
// oops, a warning with a trace, a lockup and a time-out are.
func Boot(ctx context.Context, kernel Kernel, options Options) (Result, error) {
	options.setDefaults()
	qemu, err := exec.LookPath("qemu-system-x86_64")
	if err != nil {
		return Result{}, fmt.Errorf("%w: install qemu-system-x86", ErrMissing)
	}
	kernelDir, err := kernel.dir()
	if err != nil {
		return Result{}, err
	}
	work, err := os.MkdirTemp("", "lull-guest-")
	if err != nil {
		return Result{}, err
	}
	defer os.RemoveAll(work)
	if err := writeInitramfs(filepath.Join(work, "initramfs"), kernelDir, options); err != nil {
		return Result{}, err
	}
	if options.DiskMiB > 0 {
		if err := writeSparse(filepath.Join(work, "disk"), int64(options.DiskMiB)<<20); err != nil {
			return Result{}, err
		}
	}

	ctx, cancel := context.WithTimeoutCause(ctx, options.Timeout, fmt.Errorf("timed out after %v", options.Timeout))
	defer cancel()
	var output, complaints bytes.Buffer
	cmd := exec.CommandContext(ctx, qemu, options.qemuArguments(kernelDir)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = work, io.MultiWriter(&output, options.Stream), &complaints
	err = runTied(cmd)
	console, _ := os.ReadFile(filepath.Join(work, "console")) // absent if QEMU did not start
	result := Result{Output: output.String(), Console: strings.ReplaceAll(string(console), "\r", "")}
	switch {
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case err != nil:
		err = fmt.Errorf("qemu: %w: %s", err, &complaints)
	default:
		result.Status, err = readConsole(result.Console)
	}
	if err != nil {
		return result, fmt.Errorf("guest %s: %w\n%s", kernel, err, result.Console)
	}
	return result, nil
}

func (o *Options) setDefaults() {
	if o.MemoryMiB == 0 {
		o.MemoryMiB = 1024
	}
	if o.CPUs == 0 {
		o.CPUs = 2
	}
	if o.Timeout == 0 {
		o.Timeout = 3 * time.Minute
	}
	if o.Stream == nil {
		o.Stream = io.Discard
	}
}

// The first serial port is the kernel's console, and the second carries the script's output.
func (o *Options) qemuArguments(kernelDir string) []string {
	// An emulated CPU that is short of time fails the boot's timer test and the clock's watchdog.
	const commandLine = "console=ttyS0 loglevel=5 panic=-1 oops=panic softlockup_panic=1 " +
		"no_timer_check tsc=reliable cryptomgr.notests mitigations=off "
	arguments := []string{
		"-nodefaults", "-no-user-config", "-no-reboot", "-display", "none", "-nic", "none",
		// With a thread for each CPU, QEMU 7 can run stale code while the kernel patches a tracepoint.
		"-accel", "tcg,thread=single",
		"-cpu", "qemu64,+rdrand", // or whatever needs random numbers waits seconds for entropy
		"-m", strconv.Itoa(o.MemoryMiB), "-smp", strconv.Itoa(o.CPUs),
		"-serial", "file:console", "-serial", "stdio",
		"-kernel", filepath.Join(kernelDir, "vmlinuz"), "-initrd", "initramfs", "-append", commandLine + o.CommandLine,
	}
	if o.DiskMiB > 0 {
		arguments = append(arguments, "-drive", "file=disk,format=raw,if=virtio,cache=unsafe")
	}
	return arguments
}

func (k Kernel) dir() (string, error) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		return "", fmt.Errorf("%w: it borrows this machine's programs, which must be for Linux on x86-64", ErrMissing)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrMissing, err)
	}
	dir := filepath.Join(cache, "lull", "kernels", string(k))
	if _, err := os.Stat(filepath.Join(dir, "vmlinuz")); err != nil {
		return "", fmt.Errorf("%w: no kernel in %s; `make guest-kernels` fetches %v", ErrMissing, dir, Kernels)
	}
	return dir, nil
}

func writeSparse(path string, size int64) error {
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		return err
	}
	return os.Truncate(path, size)
}
