package functions

import (
	"math"
	"strings"
	"testing"

	"lull/analyze/cause"
	"lull/analyze/internal/ledger"
	"lull/recording"
)

// at makes a stack of names, leaf first. Those before a bar are the kernel's.
func at(c cause.Cause, seconds float64, names string) ledger.Stack {
	var frames []recording.Frame
	kernel := strings.Contains(names, "|")
	for _, name := range strings.Fields(names) {
		if name == "|" {
			kernel = false
			continue
		}
		frames = append(frames, recording.Frame{Function: name, Kernel: kernel})
	}
	return ledger.Stack{Cause: c, Seconds: seconds, Frames: frames, End: &ledger.End{Cause: c, Frames: frames}}
}

func TestTheFirstRow(t *testing.T) {
	type stacks = []ledger.Stack
	user := func(seconds float64, names string) ledger.Stack { return at(cause.User, seconds, names) }
	for name, test := range map[string]struct {
		before, after stacks
		want          string // the name, the base's name and the caller
		share         float64
	}{
		"the caller that grew, not the largest": {
			stacks{user(8, "hash big main"), user(1, "hash small main")},
			stacks{user(8, "hash big main"), user(3, "hash small main")}, "hash  small", 1,
		},
		"the function that grew, not the largest": {
			stacks{user(8, "parse main"), user(1, "hash main")}, stacks{user(8, "parse main"), user(2, "hash main")}, "hash  main", 1,
		},
		"past a wrapper, a nameless frame and recursion": {
			stacks{user(5, "hash wrap [unknown] a"), user(1, "hash hash wrap b")},
			stacks{user(5, "hash wrap [unknown] a"), user(4, "hash hash wrap [unknown] b")}, "hash  b", 1,
		},
		"no caller where all grew alike": {
			stacks{user(1, "hash a"), user(1, "hash b")}, stacks{user(2, "hash a"), user(2, "hash b")}, "hash  ", 1,
		},
		"no caller where the base's stacks were cut": {
			stacks{user(9, "hash")}, stacks{user(8, "hash big"), user(3, "hash small")}, "hash  ", 1,
		},
		"the nearest caller where the rivals are far out": {
			nil, stacks{user(3, "hash a b c d e serve main"), user(1, "hash a b c d e boot main")}, "hash  a", 1,
		},
		"no caller in what starts every program": {nil, stacks{user(1, "hash [unknown] __libc_start_main _start")}, "hash  ", 1},
		"a gain": {
			stacks{user(8, "hash big"), user(3, "hash small")}, stacks{user(8, "hash big"), user(1, "hash small")}, "hash  small", 1,
		},
		"a wait, in one run": {
			nil, stacks{at(cause.Sync, 3, "__schedule schedule jbd2_log_wait_commit ext4_sync_file | fsync"), user(1, "main")},
			"jbd2_log_wait_commit  ext4_sync_file", 0.75,
		},
		"a renamed copy routine": {
			stacks{at(cause.Copy, 5, "copy_user_generic_string generic_file_buffered_read |"), user(1, "main")},
			stacks{at(cause.Copy, 8, "rep_movs_alternative filemap_read |"), user(2, "main")},
			"rep_movs_alternative copy_user_generic_string filemap_read", 0.75,
		},
		"a program's functions have no roles": {
			stacks{user(1, "unlock_page")}, stacks{user(3, "folio_unlock")}, "folio_unlock  ", 1.5,
		},
		"a side without stacks": {stacks{user(4, "")}, stacks{user(3, "parse"), user(2, "hash")}, "<cpu.user>  ", 1},
	} {
		// The base did twice the work in twice the time.
		for i := range test.before {
			test.before[i].Seconds *= 2
		}
		rows, _ := Compare(Whole(test.before, 2), Whole(test.after, 1), 10)
		if got := rows[0].Name + " " + rows[0].BaseName + " " + rows[0].Caller; got != test.want || math.Abs(rows[0].Share-test.share) > 1e-9 {
			t.Errorf("%s: got %q with a share of %g, want %q with %g", name, got, rows[0].Share, test.want, test.share)
		}
	}
}

func TestALargeGainIsNotLeftToTheRest(t *testing.T) {
	before := []ledger.Stack{at(cause.User, 5, "gone")}
	after := []ledger.Stack{at(cause.User, 9, "come"), at(cause.User, 1, "tiny")}
	rows, rest := Compare(Whole(before, 1), Whole(after, 1), 2)
	if len(rows) != 2 || rows[1].Name != "gone" || rows[1].Share != -1 || len(rest) != 1 || rest[0].Share != 0.2 {
		t.Errorf("got %+v and then %+v", rows, rest)
	}
}
