//go:build linux

package perfevent

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"lull/collector/internal/symbols"
	"lull/recording"
	"lull/test/lab/need"
)

func open(t *testing.T, options Options) *Events {
	t.Helper()
	need.Root(t)
	events, err := Open(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := events.Close(); err != nil {
			t.Error(err)
		}
	})
	return events
}

func TestSamplesOfAnExitedProcessResolve(t *testing.T) {
	builder := recording.NewBuilder(recording.Info{})
	resolver := symbols.NewResolver(builder)
	events := open(t, Options{Rate: 999})
	dd := exec.Command("dd", "if=/dev/zero", "of=/dev/null", "bs=64k", "count=30000")
	if err := dd.Run(); err != nil {
		t.Fatal(err)
	}
	var samples, reading int
	var last uint64
	events.Drain(resolver, func(s Sample) {
		if s.PID != dd.Process.Pid {
			return
		}
		if s.Time < last {
			t.Errorf("sample at %d follows one at %d", s.Time, last)
		}
		last = s.Time
		samples++
		var names []string
		for _, id := range builder.Run.Stacks[resolver.Stack(s.PID, s.Time, s.Kernel, s.User)] {
			names = append(names, builder.Run.Frames[id].Function)
		}
		if slices.Contains(names, "vfs_read") && strings.Contains(strings.Join(names[len(s.Kernel):], " "), "read") {
			reading++
		}
	})
	if samples < 5 || reading < samples/3 {
		t.Errorf("%d of %d samples are in read, both in the kernel and in libc", reading, samples)
	}
	events.Drain(resolver, func(s Sample) {
		if s.PID == dd.Process.Pid {
			t.Error("a sample came twice")
		}
	})
}

func TestOpenRefusesBadOptions(t *testing.T) {
	need.Root(t)
	notAProgram, err := os.Open(os.DevNull)
	if err != nil {
		t.Fatal(err)
	}
	defer notAProgram.Close()
	for want, options := range map[string]Options{
		"sample rate 0":     {},
		"attach the filter": {Rate: 99, Filter: int(notAProgram.Fd())},
	} {
		if _, err := Open(options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
