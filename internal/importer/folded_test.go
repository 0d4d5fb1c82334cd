package importer

import "testing"

var foldedExamples = []example{
	{name: "plain", input: "main 1\nmain;read 5\nmain;f(int, char);read 2\n", want: []string{"8 samples: read=7 main=1"}, note: "nominal"},
	{name: "fractions", input: "a;b 1.5\na;c 0.25\n", want: []string{"1.75 samples: b=1.5 c=0.25"}},
	{name: "two counts", input: "a;b 1 4\na;c 2 0\n", want: []string{"[before] 3 samples: c=2 b=1", "[after] 4 samples: b=4 c=0"}},
	{name: "a name that ends in a number", input: "a;worker 1 4\na;c 2\n", want: []string{"6 samples: worker 1=4 c=2"}},
	{name: "off the CPU", input: "dd;read;-;vfs_read;schedule 900\n", want: []string{"900 microseconds: schedule=900"}, note: "off-CPU"},
	{name: "austin", input: "# austin: 3.4\n# interval: 100\n\nP1;T2;a.py:f:3 250\n", want: []string{"250 microseconds: a.py:f:3=250"}},
	{name: "Lull's own", input: "idle.read;dd;read;io_schedule_[k] 5000\n", want: []string{"5000 nanoseconds: io_schedule=5000"}},
	{name: "a count goes missing", input: "a;b 1 4\na;c 2 3\na;d 2\n", failure: "in:3: this stack has one count"},
	{name: "cut short", input: "a;b 4\na;c\n", want: []string{"4 samples: b=4"}, warning: "in:2: left out: this stack has no count"},
	{name: "stray code", input: "i=0;j= 4\n\n" + plainCopy, want: []string{"dd: 400000 B/s"}, warning: "in:1: left out: this line is like a folded stack"},
}

func TestFolded(t *testing.T) { checkExamples(t, foldedExamples) }

func TestFoldedFrames(t *testing.T) {
	for input, want := range map[string]string{
		"java;run_[j];sys_read_[k];copy_[k] 2":               ": copy* sys_read* run java 2ms",
		"dd;read;entry_SYSCALL_64;vfs_read+0x1f [kernel] 2":  ": vfs_read* entry_SYSCALL_64* read dd 2ms",
		"dd;read;-;vfs_read;schedule;--;try_to_wake_up;sh 2": "dd: schedule* vfs_read* read dd 2µs",
	} {
		equal(t, []string{want}, stacks(mustRead(t, input).Recording().Runs[0]))
	}
}
