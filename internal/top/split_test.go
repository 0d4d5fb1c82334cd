//go:build linux

package top

import (
	"math"
	"testing"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/recording"
)

func TestOnlyImposedTimeIsLost(t *testing.T) {
	through := func(hop string, c cause.Cause) analyze.Root { return analyze.Root{Cause: c, Hops: []string{hop}} }
	in := func(function string) []recording.Frame { return []recording.Frame{{Function: function, Kernel: true}} }
	for name, c := range map[string]struct {
		root    analyze.Root
		frames  []recording.Frame
		serves  bool
		stalled float64
		want    Split
	}{
		"a read":                      {root: analyze.Root{Cause: cause.Read}, want: Split{Lost: 0.6}},
		"a read behind a neighbour":   {root: through("disk", cause.Read), want: Split{Lost: 0.6}},
		"a quota":                     {root: analyze.Root{Cause: cause.Quota}, want: Split{Lost: 0.6, Ready: 0.6}},
		"its own code":                {root: analyze.Root{Cause: cause.User}, want: Split{Running: 0.6}},
		"a file lock":                 {root: analyze.Root{Cause: cause.Lock}, frames: in("locks_lock_inode_wait"), want: Split{Lost: 0.6}},
		"a parked thread":             {root: analyze.Root{Cause: cause.Lock}, frames: in("futex_wait")},
		"NFS":                         {root: analyze.Root{Cause: cause.Network}, frames: in("rpc_wait_bit_killable"), want: Split{Lost: 0.6}},
		"a silent socket":             {root: analyze.Root{Cause: cause.Network}, frames: in("sk_wait_data")},
		"a lock whose holder sleeps":  {root: through("lock", cause.Sleep), want: Split{Lost: 0.6}},
		"a client of a busy server":   {root: through("socket", cause.User), want: Split{Lost: 0.6}},
		"a server of a busy client":   {root: through("socket", cause.User), serves: true},
		"a shell whose child is held": {root: through("child", cause.Sync)},
		"a reader of a slow pipe":     {root: through("pipe", cause.Read)},
		"an unknown wait":             {root: analyze.Root{Cause: cause.Unknown}},
		"an unknown wait in state D":  {root: analyze.Root{Cause: cause.Unknown}, stalled: 0.5, want: Split{Lost: 0.5}},
	} {
		c.root.Share, c.root.Text = 0.6, name
		report := &analyze.Report{
			Roots:   []analyze.Root{{Share: 0.4, Cause: cause.Sleep}, c.root},
			Profile: []analyze.StackTime{{Cause: cause.Sleep, Seconds: 0.4}, {Cause: c.root.Cause, Frames: c.frames, Seconds: 0.6}},
		}
		got, roots := split(report, c.serves, c.stalled)
		if math.Abs(got.Lost-c.want.Lost)+math.Abs(got.Ready-c.want.Ready)+math.Abs(got.Running-c.want.Running) > 1e-9 {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
		if len(roots) != 2 || got.listed() != (roots[0].Text == name) {
			t.Errorf("%s: the roots are %+v", name, roots)
		}
	}
}
