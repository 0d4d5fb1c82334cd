package importer_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"lull/analyze"
	"lull/internal/importer/importertest"
)

// The tests of a mail, at a number of kB/s.
func write(rate float64) string { return dd("if=/dev/zero of=/m/f conv=fsync", 1000/rate) }
func read(rate float64) string  { return dd("if=/dev/sda of=/dev/null", 1000/rate) }

func gprof(idle float64) string {
	return fmt.Sprintf(" time seconds seconds calls ms/call ms/call name\n 0.50 %.2f %[1]g.00 10 1.00 1.00 cpu_idle\n 0.50 %.2f 5.00 copyout\n", idle, idle+5)
}

func bonnieRow(machine string, block int) string {
	return fmt.Sprintf("Machine MB K/sec %%CPU K/sec %%CPU K/sec %%CPU K/sec %%CPU K/sec %%CPU /sec %%CPU\n%s 100 10 9.0 %d 9.0 10 9.0 10 9.0 10 9.0 9.5 9.0\n", machine, block)
}

func paragraphs(parts ...string) string { return strings.Join(parts, "\n") }

func at(prompt, text string) string { return strings.ReplaceAll(text, "$ dd", prompt+" dd") }

// outline gives each run's label, the kB/s of its phases and the seconds of its profile.
func outline(t *testing.T, input string) string {
	var runs []string
	for _, run := range importertest.MustRead(t, input).Summary().Runs {
		text := run.Label + ":"
		for _, phase := range run.Phases[:min(len(run.Phases), 7)] {
			if phase.BytesPerSecond != nil && !strings.Contains(run.Source, "bonnie") || strings.HasPrefix(phase.Name, "raw") {
				text += fmt.Sprintf(" %.0f", *phase.BytesPerSecond/1e3)
			}
		}
		if run.Profile != nil {
			text += fmt.Sprintf(" %gs", run.Profile.Seconds)
		}
		runs = append(runs, text)
	}
	return strings.Join(runs, "; ")
}

var mails = []struct{ name, input, want string }{
	{"system by system", paragraphs("On 5.4:", write(400), read(500), "And on 6.1:", write(160), read(320)), "5.4: 400 500; 6.1: 160 320"},
	{"test by test", paragraphs("old:", write(400), "new:", write(160), "Now reads.", "old:", read(500), "new:", read(320)), "old: 400 500; new: 160 320"},
	{"the second test the other way round", paragraphs("Writes on ext4:", write(400), "Writes on XFS:", write(160), "XFS reads:", read(320), "And ext4's:", read(500)), "Writes on ext4: 400 500; Writes on XFS: 160 320"},
	{"a caption on each test", paragraphs("== A ==", "Write:", write(400), "Read:", read(500), "== B ==", "Write:", write(160), "Read:", read(320)), "A: 400 500; B: 160 320"},
	{"tests in another order", paragraphs("Laptop:", write(400), read(500), "Server:", read(320), write(160)), "Laptop: 400 500; Server: 320 160"},
	{"prompts", at("me@one:~$", write(400)+read(500)) + at("me@two:~$", write(160)+read(320)), "me@one: 400 500; me@two: 160 320"},
	{"prompts and captions of tests", paragraphs("Write:", at("a$", write(400)), "Read:", at("a$", read(500)), "Write:", at("b$", write(160)), "Read:", at("b$", read(320))), "a: 400 500; b: 160 320"},
	{"uname", "$ uname -r\n5.4.0\n" + write(400) + read(500) + "$ uname -r\n6.8.0\n" + write(160) + read(320), "5.4.0: 400 500; 6.8.0: 160 320"},
	{"a setting", write(400) + read(500) + "# blockdev --setra 8 /dev/sda\n" + write(160) + read(320), "#1: 400 500; after blockdev --setra 8 /dev/sda: 160 320"},
	{"repeats within", paragraphs("Before:", write(400), write(320), read(500), "After:", write(160), write(80), read(320)), "Before: 400 320 500; After: 160 80 320"},
	{"repeats in turn", paragraphs("Hello", "old:", write(400), read(500), "new:", write(160), read(320), "old:", write(320), read(400), "new:", write(80), read(160)), "old: 400 500 320 400; new: 160 320 80 160"},
	{"a third system with one test", paragraphs("5.4:", "With 5.4:", write(400), read(500), "With 6.1:", write(160), read(320), "With the patch:", read(400)), "With 5.4: 400 500; With 6.1: 160 320; With the patch: 400"},
	{"a test that one system has", paragraphs("A:", write(400), read(500), dd("if=/m/f", 12.5), "B:", write(160), read(320)), "A: 400 500 80; B: 160 320"},
	{
		"long sentences", paragraphs("These are the numbers that I get when I boot the old kernel:", write(400), read(500), "These are the numbers that I get when I boot the release candidate\nfrom this morning:", write(160), read(320)),
		"old kernel: 400 500; release candidate from this morning: 160 320",
	},
	{"profiles in their sections", paragraphs("Good:", write(400), read(500), "Its profile:", gprof(1), "Bad:", write(160), read(320), "Likewise:", gprof(9)), "Good: 400 500 6s; Bad: 160 320 14s"},
	{"profiles by name", paragraphs("On 5.4:", write(400), read(500), "On 6.1:", write(160), read(320), "A profile of 6.1:", gprof(9), "And of 5.4:", gprof(1)), "5.4: 400 500 6s; 6.1: 160 320 14s"},
	{"profiles by order", paragraphs("Good:", write(400), read(500), "Bad:", write(160), read(320), "Profiles:", gprof(1), gprof(9)), "Good: 400 500 6s; Bad: 160 320 14s"},
	{"nothing but profiles between", paragraphs(write(400), gprof(1), write(160), gprof(9)), "#1: 400 6s; after profile 1: 160 14s"},
	{"titles above the captions of tests", paragraphs("## Linux 5.4", "Writing first:", write(400), read(500), "## Linux 6.1", "Writing again:", write(160), read(320)), "Linux 5.4: 400 500; Linux 6.1: 160 320"},
	{"versions as captions", paragraphs("5.4.0:", write(400), read(500), "**6.1 (mainline)**", write(160), read(320)), "5.4.0: 400 500; 6.1 (mainline): 160 320"},
	{"two profiles alone", paragraphs("Here is the profile on 5.4", gprof(1), "and here on 6.1", gprof(9)), "5.4: 6s; 6.1: 14s"},
	{"rows that are far apart", bonnieRow("box", 90) + bonnieRow("box", 20), "#1:; #2:"},
	{"unless they are numbered", bonnieRow("box_1", 90) + bonnieRow("box_2", 20), "box:; box:"},
	{"bonnie and dd", paragraphs("Old:", bonnieRow("box", 90), read(500), "New:", bonnieRow("box", 30), read(320)), "Old: 500; New: 320"},
	{"dd under a table", bonnieRow("a", 90) + bonnieRow("b", 30) + read(500), "a:; b:; dd: 500"},
	{"one test is no system", paragraphs("Before:", write(400), read(500), "After:", write(160)), ": 400 500 160"},
	{"nor are unlike captions", paragraphs("ext4:", write(400), "xfs:", write(160), "USB:", read(500), "SATA:", read(320)), ": 400 160 500 320"},
	{"nor are repeats", write(400) + read(500) + write(320) + read(400), ": 400 500 320 400"},
}

func TestSystems(t *testing.T) {
	for _, c := range mails {
		t.Run(c.name, func(t *testing.T) {
			importertest.Equal(t, c.want, outline(t, c.input))
			importertest.Equal(t, c.want, outline(t, importertest.Pastings["quoted twice"](c.input)))
		})
	}
}

func FuzzSystems(f *testing.F) {
	var seeds []importertest.Example
	for _, c := range mails {
		seeds = append(seeds, importertest.Example{Input: c.input})
	}
	importertest.Fuzz(f, seeds)
}

func TestAMailLeadsWithWhatDiffers(t *testing.T) {
	file := func(rate float64) string { return dd("if=/m/g", 1000/rate) }
	cached := func(rate int) string {
		return fmt.Sprintf("Timing cached reads: %d MB in 1.00 seconds = %[1]d.00 MB/sec\n", rate)
	}
	for _, c := range []struct{ name, input, says, omits string }{
		{"above the disk", paragraphs("A:", file(400), read(500), "B:", file(160), read(500)), `From "A" to "B": Of 2 tests, one is slower. Reads through the file system fell 60%; raw reads are unchanged.`, "which two"},
		{"or in it", paragraphs("A:", file(400), read(500), "B:", file(160), read(160)), "file read: Throughput fell 60%", "file system"},
		{"the baseline comes first", paragraphs("After:", write(160), read(500), "Before:", write(400), read(500)), `From "Before" to "After": Of 2 tests, one is slower`, "rose"},
		{"memory is no test of a disk", paragraphs("A:", cached(900), write(400), "B:", cached(100), write(160)), "file write: Throughput fell 60%", "89%"},
		{"profiles", paragraphs("A:", write(400), read(500), gprof(1), "B:", write(160), read(500), gprof(9)), "8.00 s of that (100%) is idle time", ""},
		{"the first that differs", bonnieRow("a", 90) + bonnieRow("b", 90) + bonnieRow("c d", 30), `From "a" to "c d": Of 6 tests, one is slower`, `"b": Of 6 tests, one`},
		{"an open choice", bonnieRow("a", 90) + bonnieRow("b", 30) + bonnieRow("c d", 90), `the labels are ["a" "b" "c d"]. lull diff --base-label a --new-label 'c d' FILE`, ""},
		{"three results of one test", paragraphs("x:", read(160), "y:", read(500), "z:", read(320)), "lull diff --base-phase 'raw read (y)' --new-phase 'raw read (x)' FILE", ""},
		{"unlike jobs", "$ time a\nreal 9\nuser 0\nsys 0\n$ time b\nreal 5\nuser 1\nsys 0\n", "In a (9 s) and b (5 s), 80% to 100% of the time is idle", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			if text := told(explained(t, c.input)); !strings.Contains(text, c.says) || c.omits != "" && strings.Contains(text, c.omits) {
				t.Errorf("want %q and not %q in %q", c.says, c.omits, text)
			}
		})
	}
}

func TestUnlikeProfilesAreNoSystems(t *testing.T) {
	const frame = "\tffffffff81000010 f ([kernel.kallsyms])\n\n"
	rec := importertest.MustRead(t, "dd 1 [000] 5.0: block:a: x\n"+frame+strings.Repeat("dd 1 [000] 5.1: block:b: x\n"+frame, 3)).Recording()
	if diff := analyze.CompareWithin(rec, analyze.Options{}); diff != nil {
		t.Errorf("two events are compared: %q", diff.Summary)
	}
}

func TestTimeAroundAToolIsNotAdded(t *testing.T) {
	const iozone, timed = "kB reclen write read\n1024 4 256 512\n", "real %g\nuser 0\nsys 1\n"
	for _, c := range []struct {
		name, input string
		seconds     float64
	}{
		{"rsync", "$ time rsync -a a b\nsent 900 bytes  received 100 bytes  100.00 bytes/sec\n" + fmt.Sprintf(timed, 10.2), 10},
		{"rsync that first looked for files", "$ time rsync -P a b\n1,048,576 100% 1.00MB/s 0:00:01 (xfr#1, to-chk=0/1)\n" + fmt.Sprintf(timed, 30.0), 30},
		{"fio", "$ time fio j.fio\n" + fioJob("iodepth=1", fioFlow("read", 110, 20, 20)+fioFlow("write", 110, 20, 20)) + fmt.Sprintf(timed, 14.0), 14},
		{"iozone under csh", iozone + "0.0u 1.0s 0:07.00 14.2%\n", 7},
		{"bonnie", "$ time bonnie -s 100\n" + bonnieRow("a", 90) + fmt.Sprintf(timed, 500.0), 500},
		{"a pipeline under zsh", "% time cat a | wc\ncat a 0.00s user 1.00s system 20% cpu 5.000 total\nwc 1.00s user 0.00s system 20% cpu 5.000 total\n", 5},
		{"a flush that was timed apart", dd("if=/dev/zero of=f; time sync", 2.5) + fmt.Sprintf(timed, 7.5), 10},
		{"another command", iozone + "$ time make\n" + fmt.Sprintf(timed, 7.0), 13},
	} {
		t.Run(c.name, func(t *testing.T) { importertest.Equal(t, c.seconds, explained(t, c.input).WallSeconds) })
	}
}

func TestACommandsOwnOutputIsNoCaption(t *testing.T) {
	var input string
	for i := range 3 {
		input += fmt.Sprintf("$ time tar cf a src\nTotal written: 10240 in %d files\nreal 5\n", i)
	}
	importertest.Equal(t, slices.Repeat([]string{"tar cf a src: 5 s"}, 3), importertest.Describe(importertest.MustRead(t, input).Summary()))
}
