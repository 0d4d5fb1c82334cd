//go:build linux

package e2e

import (
	"os"
	"os/signal"
	"syscall"
	"testing"
)

// Under nohup or in a shell's background, children would inherit that these signals are ignored. They do not inherit a handler.
func TestMain(m *testing.M) {
	for _, ending := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(ending) {
			signal.Notify(make(chan os.Signal, 1), ending)
		}
	}
	os.Exit(m.Run())
}
