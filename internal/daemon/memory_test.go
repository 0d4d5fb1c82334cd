package daemon

import (
	"os"
	"os/exec"
	"runtime"
	"testing"
)

// A burst of small objects, of which a few live on, leaves the heap full of holes that the limit counts.
func TestHolesInTheHeapDoNotKeepTheCollectorRunning(t *testing.T) {
	const child = "LULL_TEST_HOLDS_MEMORY"
	if os.Getenv(child) == "" { // HoldMemory cannot be undone
		cmd := exec.Command(os.Args[0], "-test.run", t.Name())
		cmd.Env = append(os.Environ(), child+"=1")
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		return
	}
	burst := make([]*[256]byte, 400_000)
	for i := range burst {
		burst[i] = new([256]byte)
	}
	for i := range burst {
		if i%4 != 0 {
			burst[i] = nil
		}
	}
	runtime.GC()
	HoldMemory()
	var stats runtime.MemStats
	if runtime.ReadMemStats(&stats); stats.NextGC < stats.HeapAlloc*11/10 {
		t.Errorf("with %d bytes in use, it collects again at %d", stats.HeapAlloc, stats.NextGC)
	}
	runtime.KeepAlive(burst)
}
