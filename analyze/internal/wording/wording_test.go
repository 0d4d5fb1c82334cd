package wording_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"lull/analyze"
	"lull/internal/importer"
	"lull/recording"
	"lull/test/scene"
)

const (
	pastedCopy = "1000000000 bytes (1.0 GB) copied, 10 s, 100 MB/s\n"
	pastedSlow = "1000000000 bytes (1.0 GB) copied, 20 s, 50.0 MB/s\n"
	pastedTime = "real 10.00\nuser 1.00\nsys 3.00\n"
	pastedPerf = "dd 1 5.0: 30 cycles:\n\tffffffff81000010 copy_user_generic ([kernel.kallsyms])\n\n" +
		"dd 1 5.1: 10 cycles:\n\tffffffff81000020 finish_task_switch ([kernel.kallsyms])\n\tffffffff81000030 __schedule ([kernel.kallsyms])\n" +
		"\tffffffff81000040 io_schedule ([kernel.kallsyms])\n"
)

type flatRow struct {
	name           string
	seconds, calls float64
}

// flatProfile writes gprof's table. A row with no name is cut.
func flatProfile(rows ...flatRow) string {
	var total, sum float64
	for _, row := range rows {
		total += row.seconds
	}
	text := " time   seconds   seconds    calls  ms/call  ms/call  name\n"
	for _, row := range rows {
		if sum += row.seconds; row.name != "" {
			text += fmt.Sprintf("%.2f %.2f %.2f %.0f 0.00 0.00 %s\n", 100*row.seconds/total, sum, row.seconds, row.calls, row.name)
		}
	}
	return text
}

func importAll(t *testing.T, inputs ...string) *recording.Recording {
	t.Helper()
	var set importer.Set
	for i, input := range inputs {
		if err := set.Add(fmt.Sprint("in", i), strings.NewReader(input)); err != nil {
			t.Fatal(err)
		}
	}
	return set.Recording()
}

func allSaid(summary, notes []string, findings []analyze.Finding) string {
	text := strings.Join(slices.Concat(summary, notes), "\n")
	for _, finding := range findings {
		text += "\n" + finding.ID + ": " + finding.Text
	}
	return text
}

func TestImportedLedgers(t *testing.T) {
	kernel := flatProfile(flatRow{"cpu_idle", 12, 5}, flatRow{"copyout", 6, 5}, flatRow{"ffs_read", 2, 5})
	for _, c := range []struct {
		name         string
		inputs       []string
		ledger, says string
	}{
		{"a rate", []string{pastedCopy}, "unknown 10", "does not show where"},
		{"with its time", []string{pastedCopy, pastedTime}, "idle.unknown 6, cpu.other 3, cpu.user 1", "no stacks"},
		{"several threads", []string{"real 10.00\nuser 30.00\nsys 10.00\n"}, "cpu.user 7.5, cpu.other 2.5", "several threads ran at once"},
		{"a kernel's profile", []string{kernel}, "idle.unknown 12, cpu.copy 6, cpu.fs 2", "The profile holds 20"},
		{"which splits a measurement", []string{pastedCopy, pastedTime, kernel}, "idle.unknown 6, cpu.copy 2.25, cpu.user 1, cpu.fs 0.75", "only splits them"},
		{"a switch on the CPU is no wait", []string{pastedCopy, pastedTime, pastedPerf}, "idle.unknown 6, cpu.copy 2.25, cpu.user 1, cpu.sched 0.75", "only splits them"},
		{"cycles cannot split a bare rate", []string{pastedCopy, pastedPerf}, "unknown 10", "The profile is not used"},
		{"seconds can, in part", []string{pastedCopy, flatProfile(flatRow{"crc", 4, 1})}, "unknown 6, cpu.user 4", "does not cover"},
		{
			"a program's profile leaves system time alone",
			[]string{pastedTime, flatProfile(flatRow{"crc", 0.6, 1}, flatRow{"", 0.4, 0})}, "idle.unknown 6, cpu.other 3, cpu.user 1", "cut short",
		},
		{"off the CPU", []string{"dd;vfs_read;filemap_read;folio_wait_bit_common;io_schedule;schedule 2000000\n"}, "idle.read 2", "off-CPU"},
		{"Lull's own export", []string{"idle.io-limit;dd;read 3000000000\ncpu.steal;dd;read 1000000000\n"}, "idle.io-limit 3, cpu.steal 1", "4"},
		{"mcount", []string{flatProfile(flatRow{"crc", 9, 1}, flatRow{"_moncount", 1, 0})}, "cpu.user 9, cpu.profiler 1", "profiler-overhead: The profiler's own code, such as mcount, is 10%"},
		{"the largest function", []string{"a;b 3000\na;c 1000\n"}, "cpu.user 4", "function is b, with 75%"},
	} {
		t.Run(c.name, func(t *testing.T) {
			report, err := analyze.Explain(importAll(t, c.inputs...), analyze.Options{})
			if err != nil {
				t.Fatal(err)
			}
			var rows []string
			for _, entry := range report.Ledger {
				rows = append(rows, fmt.Sprintf("%s %.3g", entry.Cause, entry.Seconds))
			}
			if got := strings.Join(rows, ", "); got != c.ledger {
				t.Errorf("the ledger is %q, want %q", got, c.ledger)
			}
			if said := allSaid(report.Summary, report.Notes, report.Findings); !strings.Contains(said, c.says) {
				t.Errorf("no %q in\n%s", c.says, said)
			}
		})
	}
}

func TestImportedDiffs(t *testing.T) {
	idle := func(seconds, calls float64, more ...flatRow) string {
		return flatProfile(append([]flatRow{{"cpu_idle", seconds, calls}, {"copyout", 5, 9}}, more...)...)
	}
	for _, c := range []struct{ name, base, next, verdict, says, never string }{
		{"the coarser side rules", pastedCopy + pastedTime, pastedSlow, analyze.Slower, "does not show where", "CPU time for"},
		{"single phases pair whatever their names", "$ dd if=/dev/sda of=/dev/null\n" + pastedSlow, pastedCopy, analyze.Faster, "rose 100%", "overlap"},
		{"repeats apart", pastedCopy + pastedCopy, pastedSlow + pastedSlow, analyze.Slower, "do not overlap", "profile"},
		{"repeats that overlap", pastedCopy + pastedSlow + pastedCopy, pastedSlow + pastedCopy + pastedSlow, analyze.Unclear, "Unclear", "do not overlap"},
		{"more waits", idle(10, 100), idle(30, 300), analyze.Slower, "wait-count: There are 3.0 times as many waits", "wait-length"},
		{"longer waits", idle(10, 100), idle(30, 100), analyze.Slower, "wait-length: There are about as many", "wait-count"},
		{"shorter waits", idle(30, 100), idle(15, 100), analyze.Faster, "each 50% as long", "wait-count"},
		{"waits that were not counted", idle(10, 0), idle(30, 100), analyze.Slower, "20.00 s more", "wait-"},
		{"a whole base bounds nothing", idle(10, 100), idle(10, 100, flatRow{"ffs_read", 4, 1}), analyze.Slower, "file system", "upper bound"},
		{"a cut base", idle(10, 100, flatRow{"", 1, 0}), idle(10, 100, flatRow{"ffs_read", 5, 1}), analyze.Slower, "cpu.fs is an upper bound", "wait-"},
		{"a cut new side", idle(10, 100, flatRow{"ffs_read", 5, 1}), idle(10, 100, flatRow{"", 1, 0}), analyze.Faster, "cpu.fs may not be real", "upper bound"},
		{"samples", "a;b 10\na;c 10\n", "a;b 10\na;c 30\n", analyze.Slower, "c changed most: 100%", " s more"},
		{"a profile against a rate", idle(10, 100), pastedSlow, analyze.Unclear, "One side is a profile alone", "fell"},
		{"cycles against seconds", pastedPerf, idle(10, 100), analyze.Unclear, "do not measure the same thing", "fell"},
		{"bytes against nothing", pastedSlow, pastedTime, analyze.Unclear, "no measure of work in common", "rose"},
	} {
		t.Run(c.name, func(t *testing.T) {
			diff, err := analyze.Compare(importAll(t, c.base), importAll(t, c.next), analyze.Options{})
			if err != nil {
				t.Fatal(err)
			}
			said := allSaid(diff.Summary, diff.Notes, diff.Findings)
			if diff.Verdict != c.verdict || !strings.Contains(said, c.says) || strings.Contains(said, c.never) {
				t.Errorf("want %s with %q and without %q; got %s:\n%s", c.verdict, c.says, c.never, diff.Verdict, said)
			}
		})
	}
}

func TestSidesThatCannotBeComparedBlameNothing(t *testing.T) {
	profile, live := importAll(t, "main;work 50\nmain;rest 30\n"), scene.Reader{}.Scene().Set("", "kernel.release", "2")
	profile.Runs[0].Settings = []recording.Setting{{Name: "kernel.release", Value: "1"}}
	diff, err := analyze.Compare(profile, scene.RecordingOf(live), analyze.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if diff.Summary[0] != "Unclear: the sides cannot be compared." || diff.HasShares || diff.Changes[0].Relevant {
		t.Errorf("got %q and %+v", diff.Summary, diff.Changes)
	}
}

func TestTheSameRateForTwiceAsLongIsNoAllClear(t *testing.T) {
	copying := func(slices int) *scene.Scene {
		s := scene.New(recording.TierEBPF)
		dd := s.Thread("dd")
		return s.Play(slices, func() { dd.Runs(100*scene.MS, scene.InCopy).Reads(20 * scene.MiB) })
	}
	if diff := scene.Compare(t, copying(10), copying(20)); diff.Verdict != analyze.Same || !strings.Contains(strings.Join(diff.Summary, " "), "They moved") {
		t.Errorf("it is %s: %q", diff.Verdict, diff.Summary)
	}
}
