//go:build linux

package proc

import (
	"fmt"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"lull/collector/internal/tally"
)

const statFields = " D 41 42 43 0 -1 4194304 100 200 3 4 5 6 7 8 20 0 9 0 1234 5566464 225\n"

func TestParseStat(t *testing.T) {
	for _, name := range []string{"dd", "", "a) R 1 (b", "two\nlines"} {
		want := stat{
			name: name, state: 'D', parent: 41, threads: 9, born: 1234 * tick,
			own:    tally.Counters{tally.MinorFaults: 100, tally.MajorFaults: 3, tally.UserTime: 50e6, tally.SystemTime: 60e6},
			reaped: tally.Counters{tally.MinorFaults: 200, tally.MajorFaults: 4, tally.UserTime: 70e6, tally.SystemTime: 80e6},
		}
		if got, ok := parseStat([]byte("42 (" + name + ")" + statFields)); !ok || got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	for _, text := range []string{"", "42 (dd)", "42 (dd) ", "42 )dd( S 1", "42 (dd) S 1 2 3"} {
		if _, ok := parseStat([]byte(text)); ok {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestParseSchedulerTotals(t *testing.T) {
	if got := parseSchedstat([]byte("1500 20 3\n")); got != (schedstat{1500, 20, 3}) {
		t.Errorf("schedstat gave %+v", got)
	}
	status := "Name:\tvoluntary_ctxt_\nvoluntary_ctxt_switches:\t12\nnonvoluntary_ctxt_switches:\t34\n"
	if got := parseSwitches([]byte(status)); got != (switches{12, 34}) {
		t.Errorf("status gave %+v", got)
	}
}

func TestParseStack(t *testing.T) {
	text := "[<0>] xlog_wait+0x4c/0x90 [xfs]\n[<0>] 0xffffffffc0a01234\n[<0>] do_poll.constprop.0+0x1/0x2\n"
	if got, want := parseStack([]byte(text)), []string{"xlog_wait xfs", "do_poll"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := parseFunction([]byte("0")); got != "" {
		t.Errorf("a hidden wchan gave %q", got)
	}
}

func TestParseSyscall(t *testing.T) {
	call := func(number int, stackPointer string) string {
		return fmt.Sprintf("%d 0x3 0x0 0x0 0x0 0x0 0x0 %s 0x7f00aa001000\n", number, stackPointer)
	}
	for _, test := range []struct {
		text, frame string
		blocked     bool
	}{
		{call(unix.SYS_FSYNC, "0x7ffc12345678"), "sys_fsync", true},
		{call(unix.SYS_FSYNC, "0xffd01234"), "", true}, // a 32-bit program
		{call(99999, "0x7ffc12345678"), "", true},
		{"-1 0x7ffc12345678 0x7f00aa001000\n", "", true}, // in a fault
		{"running\n", "", false},
		{"", "", false},
	} {
		if frame, blocked := parseSyscall([]byte(test.text)); frame != test.frame || blocked != test.blocked {
			t.Errorf("%q gave %q and %v", test.text, frame, blocked)
		}
	}
}

// A thread chooses its own name, which stat shows as it is.
func FuzzStatName(f *testing.F) {
	f.Add(") Z 1 1 1")
	f.Fuzz(func(t *testing.T, name string) {
		if got, ok := parseStat([]byte("1 (" + name + ")" + statFields)); !ok || got.name != name || got.state != 'D' || got.parent != 41 {
			t.Errorf("got %+v", got)
		}
	})
}
