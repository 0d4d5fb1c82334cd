//go:build linux && long

package ebpf

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"lull/test/lab/guest"
)

func TestLongInGuests(t *testing.T) {
	options := guestOptions
	options.Timeout = 10 * time.Minute
	guest.Tests(t, options, guestTests...)
}

// The guests come first. With two emulated CPUs an attachment takes over a second, so those with one make most of them.
func TestLongManyWindows(t *testing.T) {
	const attachments = 10_000
	if guest.Inside() {
		const windows = 100
		if runtime.NumCPU() > 1 {
			cycleUnderLoad(t, windows, 0, churn, 0)
			return
		}
		cycleUnderLoad(t, windows, 0, `while [ ! -e "$stop" ]; do dd if=`+guest.ScratchDisk+` bs=512 count=50 iflag=direct 2>/dev/null | cat >/dev/null; sleep 0.1; done`, attachments/windows-1)
		return
	}
	for _, cpus := range []int{1, 2} {
		options := guestOptions
		options.Timeout, options.CPUs = time.Hour, cpus
		if !t.Run(fmt.Sprint(cpus, "-cpu-guests"), func(t *testing.T) { guest.Tests(t, options, "TestLongManyWindows") }) {
			return
		}
	}
	t.Run("here", func(t *testing.T) { cycleUnderLoad(t, attachments, 0, churn, 0) })
}
