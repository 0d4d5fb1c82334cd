package classify

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lull/analyze/cause"
	"lull/recording"
)

// An example is a line of a file in testdata: the answer, a colon, and the
// functions from the leaf outwards. A bar ends the kernel's frames.
type example struct {
	place, want string
	frames      []recording.Frame
}

func parseStack(text string) (frames []recording.Frame) {
	kernel := true
	for _, word := range strings.Fields(text) {
		if word == "|" {
			kernel = false
			continue
		}
		function, module, _ := strings.Cut(word, "@")
		frames = append(frames, recording.Frame{Function: function, Module: module, Kernel: kernel})
	}
	return frames
}

func examples(t testing.TB, pattern string) (all []example) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join("testdata", pattern))
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for i, line := range strings.Split(string(text), "\n") {
			if line != "" && line[0] != '#' {
				want, stack, _ := strings.Cut(line, ":")
				all = append(all, example{fmt.Sprintf("%s:%d", path, i+1), want, parseStack(stack)})
			}
		}
	}
	if len(all) == 0 {
		t.Fatalf("no examples in %s", pattern)
	}
	return all
}

func check(t *testing.T, pattern string, answer func([]recording.Frame) string) {
	t.Helper()
	for _, e := range examples(t, pattern) {
		if got := answer(e.frames); got != e.want {
			t.Errorf("%s: got %s, want %s", e.place, got, e.want)
		}
	}
}

func unmarked(frames []recording.Frame) []recording.Frame {
	frames = slices.Clone(frames)
	for i := range frames {
		frames[i].Kernel = false
	}
	return frames
}

func TestRunning(t *testing.T) {
	c := New()
	check(t, "running-*.txt", func(frames []recording.Frame) string { return string(c.Running(frames)) })
}

func TestBlocked(t *testing.T) {
	c := New()
	suffixes := map[Kind]string{Completion: " completion", Event: " event", Child: " child", Futex: " futex"}
	check(t, "blocked-*.txt", func(frames []recording.Frame) string {
		why, kind := c.Blocked(frames)
		return string(why) + suffixes[kind]
	})
}

func TestProfiled(t *testing.T) {
	c := New()
	check(t, "profiled.txt", func(frames []recording.Frame) string { return string(c.Profiled(frames)) })
}

func TestImportedStacksAgreeWithLiveOnesWithoutMarks(t *testing.T) {
	c := New()
	check(t, "running-recorded*.txt", func(frames []recording.Frame) string {
		return string(c.ProfiledOnCPU(unmarked(frames)))
	})
	for _, e := range examples(t, "blocked-recorded*.txt") {
		if want, _ := c.Blocked(e.frames); c.Profiled(unmarked(e.frames)) != want {
			t.Errorf("%s: got %s, want %s", e.place, c.Profiled(unmarked(e.frames)), want)
		}
	}
}

func TestTracingFramesDoNotChangeAWait(t *testing.T) {
	c := New()
	hook := parseStack("bpf_prog_6deef7357e7b4530_on_switch bpf_trace_run4 __bpf_trace_sched_switch __traceiter_sched_switch __schedule")
	for _, e := range examples(t, "blocked-*.txt") {
		want, wantKind := c.Blocked(e.frames)
		if got, kind := c.Blocked(slices.Concat(hook, e.frames)); got != want || kind != wantKind {
			t.Errorf("%s: got %s and kind %d, want %s and %d", e.place, got, kind, want, wantKind)
		}
	}
}

func TestASwitchIsAWaitOnlyOffTheCPU(t *testing.T) {
	c := New()
	frames := parseStack("finish_task_switch.isra.0 __schedule schedule pipe_read vfs_read")
	if !c.Switching(frames) || c.Profiled(frames) != cause.Pipe || c.ProfiledOnCPU(frames) != cause.Sched {
		t.Errorf("got %t, %s and %s", c.Switching(frames), c.Profiled(frames), c.ProfiledOnCPU(frames))
	}
}

func TestInFault(t *testing.T) {
	c := New()
	for stack, want := range map[string]bool{
		"io_schedule folio_wait_bit_common filemap_fault":                             true,
		"schedule do_page_fault do_translation_fault do_mem_abort el0_da":             true,
		"asm_exc_page_fault rep_movs_alternative _copy_to_iter filemap_read vfs_read": true,
		"io_schedule folio_wait_bit_common filemap_read vfs_read":                     false,
		"| handle_mm_fault main": false,
		"":                       false,
	} {
		if got := c.InFault(parseStack(stack)); got != want {
			t.Errorf("InFault(%s) = %t", stack, got)
		}
	}
}

// BenchmarkDistinctStacks classifies 50,000 stacks of 5,000 functions from a cold start.
func BenchmarkDistinctStacks(b *testing.B) {
	recorded := examples(b, "running-recorded*.txt")
	stacks := make([][]recording.Frame, 50_000)
	for i := range stacks {
		leaf := recording.Frame{Function: fmt.Sprintf("helper_%d", i%5000), Kernel: true}
		stacks[i] = append([]recording.Frame{leaf}, recorded[i%len(recorded)].frames...)
	}
	for b.Loop() {
		c := New()
		for _, stack := range stacks {
			c.Running(stack)
		}
	}
}
