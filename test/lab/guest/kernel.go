package guest

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// A Kernel is a series of Linux releases, for x86-64 unless its name says otherwise.
type Kernel string

// The kernels that scripts/guest-kernels.sh fetches.
const (
	Linux510 Kernel = "5.10"
	Linux61  Kernel = "6.1"
	Linux612 Kernel = "6.12"
	// Linux61Arm runs only programs that are static and built for arm64.
	Linux61Arm Kernel = "6.1-arm64"
)

var (
	// Kernels lists the series that most tests boot, oldest first.
	Kernels = []Kernel{Linux61, Linux612}
	// SinceOldest adds the oldest series that the BPF programs must load on.
	SinceOldest = []Kernel{Linux510, Linux61, Linux612}
)

// A board is what differs between the architectures. Its first serial port is the
// kernel's console, and the second carries the script's output.
type board struct {
	qemu, debianPackage string
	arguments           []string
	console, output     string // the ports' names in the guest
}

func (k Kernel) board() board {
	if k == Linux61Arm {
		return board{"qemu-system-aarch64", "qemu-system-arm", []string{
			"-machine", "virt", "-cpu", "cortex-a72", "-chardev", "stdio,id=output", "-device", "pci-serial,chardev=output",
		}, "ttyAMA0", "ttyS0"}
	}
	// Without rdrand, whatever needs random numbers waits seconds for entropy.
	return board{"qemu-system-x86_64", "qemu-system-x86", []string{"-cpu", "qemu64,+rdrand", "-serial", "stdio"}, "ttyS0", "ttyS1"}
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
		return "", fmt.Errorf("%w: no kernel in %s; `scripts/guest-kernels.sh %s` fetches it", ErrMissing, dir, k)
	}
	return dir, nil
}
