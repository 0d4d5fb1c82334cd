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
	"strconv"
	"strings"
	"time"
)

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
	// QEMU is added to the emulator's arguments, for further devices.
	QEMU []string
	// MemoryMiB is 1024, CPUs is 2 and Timeout is three minutes, unless they are set.
	MemoryMiB, CPUs int
	Timeout         time.Duration
	// Kernels are those that Tests and Enter boot, if they are not the usual ones.
	Kernels []Kernel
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
	board := kernel.board()
	qemu, err := exec.LookPath(board.qemu)
	if err != nil {
		return Result{}, fmt.Errorf("%w: install %s", ErrMissing, board.debianPackage)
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
	cmd := exec.CommandContext(ctx, qemu, options.qemuArguments(board, kernelDir)...)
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

func (o *Options) qemuArguments(b board, kernelDir string) []string {
	// An emulated CPU that is short of time fails the boot's timer test and the clock's watchdog.
	commandLine := "console=" + b.console + " output_port=" + b.output + " loglevel=5 panic=-1 oops=panic softlockup_panic=1 " +
		"no_timer_check tsc=reliable cryptomgr.notests mitigations=off "
	arguments := []string{
		"-nodefaults", "-no-user-config", "-no-reboot", "-display", "none", "-nic", "none",
		// With a thread for each CPU, QEMU 7 can run stale code while the kernel patches a tracepoint.
		"-accel", "tcg,thread=single",
		"-m", strconv.Itoa(o.MemoryMiB), "-smp", strconv.Itoa(o.CPUs),
		"-serial", "file:console",
		"-kernel", filepath.Join(kernelDir, "vmlinuz"), "-initrd", "initramfs", "-append", commandLine + o.CommandLine,
	}
	arguments = append(arguments, b.arguments...)
	if o.DiskMiB > 0 {
		arguments = append(arguments, "-drive", "file=disk,format=raw,if=virtio,cache=unsafe")
	}
	return append(arguments, o.QEMU...)
}

func writeSparse(path string, size int64) error {
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		return err
	}
	return os.Truncate(path, size)
}
