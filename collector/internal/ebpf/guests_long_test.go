//go:build linux && long

package ebpf

import (
	"testing"
	"time"

	"lull/test/lab/guest"
)

func TestLongInGuests(t *testing.T) {
	options := guestOptions
	options.Timeout = 10 * time.Minute
	guest.Tests(t, options, guestTests...)
}

// An emulated guest takes over a second for each window, so it gets fewer, and has them before this machine does.
func TestLongManyWindows(t *testing.T) {
	if guest.Inside() {
		cycleUnderLoad(t, 200, 0)
		return
	}
	options := guestOptions
	options.Timeout = 20 * time.Minute
	if t.Run("guests", func(t *testing.T) { guest.Tests(t, options, "TestLongManyWindows") }) {
		t.Run("here", func(t *testing.T) { cycleUnderLoad(t, 10_000, 0) })
	}
}
