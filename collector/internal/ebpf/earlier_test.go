//go:build linux

package ebpf

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/asm"
	"github.com/cilium/ebpf/btf"
	"github.com/cilium/ebpf/features"

	"lull/recording"
)

func TestRequestsAreMatchedWithThreadsThatHaveNotRunSince(t *testing.T) {
	const ms, lock, idle = time.Millisecond, 1, 2
	stuck := []sleeper{{1, lock, 1000 * ms}, {2, lock, 2003 * ms}, {3, lock, 2995 * ms}}
	all := map[uint32]recording.ThreadID{11: 1, 12: 2, 13: 3}
	for name, c := range map[string]struct {
		sleepers []sleeper
		want     map[uint32]recording.ThreadID
	}{
		"one each":                         {stuck, all},
		"one alone in its stack":           {[]sleeper{{1, idle, 1000 * ms}, stuck[1], stuck[2]}, map[uint32]recording.ThreadID{12: 2, 13: 3}},
		"beside threads of other times":    {append([]sleeper{{4, idle, 0}, {5, idle, 2500 * ms}}, stuck...), all},
		"beside one that went idle then":   {append([]sleeper{{4, idle, 999 * ms}}, stuck...), all},
		"beside as many that went idle":    {append([]sleeper{{4, idle, 999 * ms}, {5, idle, 2000 * ms}}, stuck...), nil},
		"most of them":                     {stuck[1:], map[uint32]recording.ThreadID{12: 2, 13: 3}},
		"an event loop that read the last": {[]sleeper{{1, idle, 3000 * ms}}, nil},
	} {
		arrivals := []arrival{{13, 1, 3000 * ms}, {11, 1, 1000 * ms}, {12, 1, 2000 * ms}}
		if got := matchSleepers(arrivals, append([]sleeper{}, c.sleepers...), 5000*ms); !maps.Equal(got, c.want) {
			t.Errorf("%s: %v", name, got)
		}
	}
}

func TestARequestThatWasStuckBeforeGetsItsThread(t *testing.T) {
	var task *btf.Struct
	must(0, must(btf.LoadKernelSpec()).TypeByName("task_struct", &task))
	keepsTimes := slices.ContainsFunc(task.Members, func(m btf.Member) bool { return m.Name == "sched_info" })
	if !keepsTimes || runtime.GOARCH != "amd64" || features.HaveProgramHelper(ebpf.RawTracepoint, asm.FnTaskPtRegs) != nil {
		t.Skip("this kernel does not tell when and where a thread last ran")
	}
	server := startStuck(t, "pool", 0, "0")
	client := startStuck(t, "client", 0, server.line())
	want := map[string]bool{}
	for range 3 {
		time.Sleep(150 * time.Millisecond)
		client.ask()
		want[server.line()] = true
	}
	time.Sleep(300 * time.Millisecond)
	trial := begin(t)
	must(0, trial.Adopt([]int{server.pid}))
	last := trial.cutsFor(300 * time.Millisecond)
	got := map[string]bool{}
	for _, span := range last.RequestSpans {
		got[fmt.Sprint(trial.run.Threads[span.Thread].TID)] = !span.Has(recording.RequestParked)
	}
	if !maps.Equal(got, want) {
		t.Errorf("the requests are held by %v, and were read by %v", got, want)
	}
}
