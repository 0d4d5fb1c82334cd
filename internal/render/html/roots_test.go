package html

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"lull/analyze"
	"lull/recording"
)

func replayed(t *testing.T, name string) *recording.Recording {
	t.Helper()
	rec, err := recording.ReadFile("../../../test/replay/testdata/" + name + ".lull")
	if err != nil {
		t.Fatal(err)
	}
	return rec
}

func TestAWindowHasTheRootsOfItsReport(t *testing.T) {
	for _, name := range []string{"format1/repeats", "format2/hot-row-new", "format2/limit-behind-two-servers-new", "storage/nfs-new", "servers/packet-loss-new", "servers/forgotten-transaction-new"} {
		rec := replayed(t, name)
		p, err := explain(rec, analyze.Options{Timeline: true})
		if err != nil {
			t.Fatal(err)
		}
		course := p.Data.Timelines[0]
		first, last := len(course.Wall)/3, len(course.Wall)
		window := analyze.Selection{From: time.Duration(course.Edges[first]*1e9) + time.Millisecond, To: time.Duration(course.Edges[last] * 1e9)}
		report, err := analyze.Explain(rec, analyze.Options{Base: window})
		if err != nil {
			t.Fatal(err)
		}
		var own, all figure
		for _, root := range course.Roots {
			seconds := line{Values: root.Values[first:last]}.sum()
			if all += seconds; root.Root == p.names.root(report.Roots[0]) {
				own = seconds
			}
		}
		if share := float64(own / all); !(math.Abs(share-report.Roots[0].Share) <= 0.05) {
			t.Errorf("%s: the page gives %.2f to the root that has %.2f: %s", name, share, report.Roots[0].Share, report.Roots[0].Text)
		}
	}
}

func TestAServersDiffIsDrawnInTheTimeOfItsRequests(t *testing.T) {
	diff, err := analyze.Compare(replayed(t, "servers/small-pool-base"), replayed(t, "servers/small-pool-new"), analyze.Options{})
	if err != nil {
		t.Fatal(err)
	}
	p, want := diffPage(diff), 1+*diff.LatencyChange
	p.addFlames()
	var base, next float64
	for node, own := range p.Data.Flames[0].New {
		base, next = base+float64(p.Data.Flames[0].Base[node]), next+float64(own)
	}
	rows := p.Views[0].Main.Rows
	for picture, ratio := range map[string]float64{"flame graph": next / base, "waterfall": rows[len(rows)-1].Spans[0].Width() / rows[0].Spans[0].Width()} {
		if math.Abs(ratio/want-1) > 0.001 {
			t.Errorf("requests take %.2f times as long, and %.2f in the %s", want, ratio, picture)
		}
	}
}

func TestWaitsSplitARootAmongItsChains(t *testing.T) {
	through := func(root string, seconds float64, chain ...string) analyze.StackTime {
		return analyze.StackTime{Root: root, Seconds: seconds, End: &analyze.PathEnd{Chain: chain}}
	}
	report := &analyze.Report{Profile: []analyze.StackTime{through("sync", 3, "a", "b"), through("sync", 1, "a", "b", "jbd2"), through("read", 0.5, "a", "c"), through("read more", 0.5, "a", "c"), through("tiny", 1, "a", "d")}}
	roots := []analyze.Root{
		{Key: "sync", Share: 0.8, Cause: "idle.sync", Chain: []string{"a", "b"}, Hops: []string{"socket"}, Text: "a -> b: syncing (fsync on wal); 3 ms a call"},
		{Key: "reads", Joins: []string{"read", "read more"}, Share: 0.19, Cause: "idle.read", Chain: []string{"a", "c", "hog"}, Hops: []string{"pipe", "disk"}, Text: "a -> c: reading, behind 1 GB of writes by hog"},
		{Key: "tiny", Share: 0.01, Cause: "cpu.user", Chain: []string{"a", "d"}, Hops: []string{"pipe"}, Text: "a -> d: running"},
	}
	var got []string
	var walk func(boxes []*wait, indent string)
	walk = func(boxes []*wait, indent string) {
		for _, box := range boxes {
			got = append(got, indent+strings.TrimSpace(box.Percent()+" "+box.Name+" "+box.Hop))
			walk(box.Next, indent+".")
		}
	}
	walk(waitsOf(newNames(), roots, side{Report: report}), "")
	want := []string{"100% a", ".80% b socket", "..60% syncing", "..20% jbd2", "...20% syncing", ".19% c pipe", "..19% reading, with hog on the same disk"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestARootsNameHasNoFigures(t *testing.T) {
	for want, root := range map[string]analyze.Root{
		"a → b: waiting for reads from sda (at ext4_read)": {Cause: "idle.read", Frame: "ext4_read", Text: "a -> b: waiting for reads from sda (pread64 on x); a call takes 1.5 ms"},
		"a: finding, allocating and mapping pages":         {Cause: "cpu.getpages", Text: "a: finding, allocating and mapping pages, 40% of it in clear_page"},
		"a: requests queue":                                {Cause: "idle.sync", Queued: 7.4, Text: "a: 7.4 requests queue inside it for its 6 threads"},
	} {
		if root.Chain = []string{"a"}; rootName(root) != want {
			t.Errorf("got %q, want %q", rootName(root), want)
		}
	}
}
