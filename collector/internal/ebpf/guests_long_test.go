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

func TestLongTenThousandWindows(t *testing.T) {
	options := guestOptions
	if options.Timeout = time.Hour; guest.Enter(t, options) {
		cycleUnderLoad(t, 10_000, 0)
	}
}
