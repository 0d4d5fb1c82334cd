//go:build linux

package tiertest

import (
	"os"
	"os/exec"
	"runtime"
	"sync"
	"testing"
	"time"

	"lull/recording"
)

const (
	poolVariable = "LULL_TEST_POOL"
	parked       = 100
	shortLived   = 50
	blockSize    = 1 << 16
)

// Main is the TestMain of a package that calls Pool, whose workload is the test's own binary.
func Main(m *testing.M) {
	if os.Getenv(poolVariable) == "" {
		os.Exit(m.Run())
	}
	runtime.LockOSThread() // or a goroutine below could get the first thread, which never ends
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		os.Exit(1)
	}
	var waiting sync.WaitGroup
	waiting.Add(parked)
	for range parked {
		go onThread("parked", func() { waiting.Done(); select {} })
	}
	waiting.Wait()
	for range shortLived {
		waiting.Go(func() { onThread("writer", func() { _, _ = null.Write(make([]byte, blockSize)) }) })
		waiting.Wait()
	}
	time.Sleep(10 * sliceLength)
	os.Exit(0)
}

// onThread runs work on a thread that ends with it.
func onThread(name string, work func()) {
	runtime.LockOSThread()
	_ = os.WriteFile("/proc/thread-self/comm", []byte(name), 0) // Pool checks the names
	work()
}

// Pool records a process with many parked threads and some short-lived ones. The
// parked must have their names and cost nothing, and the others' bytes must count.
func (s Session) Pool() {
	command := exec.Command("/proc/self/exe")
	command.Env = append(os.Environ(), poolVariable+"=1")
	s.Finish(s.Start(command))

	found, fewest := 0, parked
	for _, thread := range s.Threads {
		if thread.Name == "parked" && s.Threads[thread.Leader].TID == command.Process.Pid {
			found++
		}
	}
	seen := map[recording.ThreadID]bool{}
	for _, slice := range s.Slices {
		entries := 0
		for _, entry := range slice.Times {
			if s.named(entry.Thread, "parked") {
				entries, seen[entry.Thread] = entries+1, true
			}
		}
		if len(seen) == parked {
			fewest = min(fewest, entries)
		}
	}
	if found != parked || fewest != 0 {
		s.t.Errorf("found %d of %d parked threads, with at least %d entries a slice", found, parked, fewest)
	}
	// Names and the Go runtime's wake-ups add a little.
	if got := s.Written(""); got/blockSize != shortLived {
		s.t.Errorf("short-lived threads wrote %d bytes, want %d", got, shortLived*blockSize)
	}
}
