package profiler_test

import (
	"testing"

	"lull/internal/importer/importertest"
)

var foldedExamples = []importertest.Example{
	{Name: "plain", Input: "main 1\nmain;read 5\nmain;f(int, char);read 2\n", Want: []string{"8 samples: read=7 main=1"}, Note: "nominal"},
	{Name: "fractions", Input: "a;b 1.5\na;c 0.25\n", Want: []string{"1.75 samples: b=1.5 c=0.25"}},
	{Name: "two counts", Input: "a;b 1 4\na;c 2 0\n", Want: []string{"[before] 3 samples: c=2 b=1", "[after] 4 samples: b=4 c=0"}},
	{Name: "a name that ends in a number", Input: "a;worker 1 4\na;c 2\n", Want: []string{"6 samples: worker 1=4 c=2"}},
	{Name: "off the CPU", Input: "dd;read;-;vfs_read;schedule 900\n", Want: []string{"900 microseconds: schedule=900"}, Note: "off-CPU"},
	{Name: "austin", Input: "# austin: 3.4\n# interval: 100\n\nP1;T2;a.py:f:3 250\n", Want: []string{"250 microseconds: a.py:f:3=250"}},
	{Name: "Lull's own", Input: "idle.read;dd;read;io_schedule_[k] 5000\n", Want: []string{"5000 nanoseconds: io_schedule=5000"}},
	{Name: "a count goes missing", Input: "a;b 1 4\na;c 2 3\na;d 2\n", Failure: "in:3: this stack has one count"},
	{Name: "cut short", Input: "a;b 4\na;c\n", Want: []string{"4 samples: b=4"}, Warning: "in:2: left out: this stack has no count"},
	{Name: "stray code", Input: "i=0;j= 4\n\n" + importertest.PlainCopy, Want: []string{"dd: 400000 B/s"}, Warning: "in:1: left out: this line is like a folded stack"},
}

func TestFolded(t *testing.T) { importertest.CheckExamples(t, foldedExamples) }

func TestFoldedFrames(t *testing.T) {
	for input, want := range map[string]string{
		"java;run_[j];sys_read_[k];copy_[k] 2":               ": copy* sys_read* run java 2ms",
		"dd;read;entry_SYSCALL_64;vfs_read+0x1f [kernel] 2":  ": vfs_read* entry_SYSCALL_64* read dd 2ms",
		"dd;read;-;vfs_read;schedule;--;try_to_wake_up;sh 2": "dd: schedule* vfs_read* read dd 2µs",
	} {
		importertest.Equal(t, []string{want}, importertest.Stacks(importertest.MustRead(t, input).Recording().Runs[0]))
	}
}

func FuzzFolded(f *testing.F) { importertest.Fuzz(f, foldedExamples) }
