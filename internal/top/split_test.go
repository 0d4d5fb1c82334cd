//go:build linux

package top

import (
	"math"
	"testing"

	"lull/analyze"
	"lull/analyze/cause"
)

func TestOnlyNonIdleTimeIsLost(t *testing.T) {
	atWork := func(c cause.Cause, hops ...string) analyze.Root {
		return analyze.Root{Cause: c, Hops: hops, AtWork: true}
	}
	for name, c := range map[string]struct {
		root    analyze.Root
		wait    cause.Cause
		listens bool
		want    Split
	}{
		"a read":                      {root: atWork(cause.Read), want: Split{Lost: 0.6}},
		"a read behind a neighbour":   {root: atWork(cause.Read, "disk"), want: Split{Lost: 0.6}},
		"a quota":                     {root: atWork(cause.Quota), want: Split{Lost: 0.6, Ready: 0.6}},
		"its own code":                {root: atWork(cause.User), want: Split{Running: 0.6}},
		"a file lock":                 {root: atWork(cause.Lock), want: Split{Lost: 0.6}},
		"a parked thread":             {root: analyze.Root{Cause: cause.Lock}},
		"NFS":                         {root: atWork(cause.Network), want: Split{Lost: 0.6}},
		"a silent socket":             {root: analyze.Root{Cause: cause.Network}},
		"a lock whose holder sleeps":  {root: atWork(cause.Sleep, "lock"), wait: cause.Lock, want: Split{Lost: 0.6}},
		"a helper awaiting a signal":  {root: atWork(cause.User, "lock"), wait: cause.Unknown},
		"a client of a busy server":   {root: atWork(cause.User, "socket"), want: Split{Lost: 0.6}},
		"a server of a busy client":   {root: atWork(cause.User, "socket"), listens: true},
		"a shell whose child is held": {root: atWork(cause.Sync, "child")},
		"a reader of a slow pipe":     {root: atWork(cause.Read, "pipe")},
		"an unknown wait":             {root: analyze.Root{Cause: cause.Unknown}},
		"an unknown wait in state D":  {root: atWork(cause.Unknown), want: Split{Lost: 0.6}},
	} {
		c.root.Share, c.root.Text = 0.6, name
		ledger := []analyze.Entry{{Cause: c.wait, Share: 0.6}}
		got, roots := split(&analyze.Report{Ledger: ledger, Roots: []analyze.Root{{Share: 0.4, Cause: cause.Sleep}, c.root}}, c.listens)
		if math.Abs(got.Lost-c.want.Lost)+math.Abs(got.Ready-c.want.Ready)+math.Abs(got.Running-c.want.Running) > 1e-9 {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
		if len(roots) != 2 || got.listed() != (roots[0].Text == name) {
			t.Errorf("%s: the roots are %+v", name, roots)
		}
	}
}

func TestAServerLosesAllThatItsRequestsWait(t *testing.T) {
	roots := []analyze.Root{
		{Share: 0.25, Cause: cause.User, AtWork: true}, {Share: 0.25, Cause: cause.User, AtWork: true, Queued: 1},
		{Share: 0.25, Cause: cause.Lock}, {Share: 0.25, Cause: cause.RunQueue, AtWork: true},
	}
	for open, want := range map[float64]Split{
		0.5: {Running: 0.125, Lost: 0.375, Ready: 0.125, RequestsLose: 0.375},
		8:   {Running: 0.25, Lost: 0.75, Ready: 0.25, RequestsLose: 6},
	} {
		if got, _ := split(&analyze.Report{Roots: roots, Requests: &analyze.Requests{Role: "server", Open: open}}, true); got != want {
			t.Errorf("with %v open: got %+v, want %+v", open, got, want)
		}
	}
}
