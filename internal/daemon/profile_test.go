//go:build linux

package daemon_test

import (
	"syscall"
	"testing"
	"time"

	"lull/test/daemontest"
)

// A daemon that does not get to run cuts one long slice, whose middle lies after a short profile's end.
func TestAShortProfileOutlastsADaemonThatIsKeptFromRunning(t *testing.T) {
	t.Parallel()
	d := daemontest.New(t, daemontest.Quick).Start()
	go func() {
		time.Sleep(100 * time.Millisecond)
		d.Signal(syscall.SIGSTOP)
		time.Sleep(3 * time.Second)
		d.Signal(syscall.SIGCONT)
	}()
	if read(t, d, "/pprof/wall?seconds=1") == "" {
		t.Error("the profile is empty")
	}
}
