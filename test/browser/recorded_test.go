//go:build linux

package browser

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"lull/analyze"
	"lull/internal/text/units"
	"lull/recording"
)

func replayed(t *testing.T, name string) *recording.Recording {
	t.Helper()
	rec, err := recording.ReadFile("../replay/testdata/" + name + ".lull")
	if err != nil {
		t.Fatal(err)
	}
	return rec
}

// atBothWidths checks a page on a desktop's screen and on a phone's, and that no figure or legend is cut off on either.
func atBothWidths(t *testing.T, name string, base, next *recording.Recording, check func(page *tab)) {
	url := save(t, render(t, base, next))
	page := newTab(t, url)
	for _, width := range []int64{1280, 400} {
		page.do(chromedp.EmulateViewport(width, 900), chromedp.Navigate(url))
		check(page)
		const cut = `[...document.querySelectorAll(".value, .note, .legend, .window, .root, .root b, .task, .card")]
			.filter(e => e.scrollWidth > e.clientWidth + 1 || e.scrollHeight > e.clientHeight + 1).map(e => e.className + ": " + e.textContent.slice(0, 60))`
		if cut := evaluate[[]string](page, cut); len(cut) > 0 {
			t.Errorf("at %d px, these are cut off or run over: %q", width, cut)
		}
		page.look(fmt.Sprint(name, "-", width))
	}
}

func (t *tab) texts(selector string) string {
	t.Helper()
	return evaluate[string](t, `[...document.querySelectorAll(%q)].map(e => e.textContent).join(" ")`, selector)
}

func TestARootLeadsIntoAnotherProgram(t *testing.T) {
	const name = "format2/client-of-syncing-server"
	atBothWidths(t, "syncing-server", replayed(t, name+"-base"), replayed(t, name+"-new"), func(page *tab) {
		if tasks := page.texts(".waits .task b"); tasks != "client [task1] jbd2/loop0-8" {
			t.Errorf("the picture of waits has %q", tasks)
		}
		page.press("#flame-search", "jbd2/")
		page.wantText("#flame-matches", "Matches hold")
		page.click(".waits button")
		page.wantText(".facts:not([hidden])", "fsync", "Object[name7]")
		page.wantText("#flame-status", "waiting for journal commits")
		if top := evaluate[float64](page, `document.querySelector(".facts:not([hidden])").getBoundingClientRect().top`); math.Abs(top) > 100 {
			t.Errorf("the root's facts are at %v, out of sight", top)
		}
	})
}

func TestARootLeadsToItsObjectAndCounts(t *testing.T) {
	atBothWidths(t, "capped", replayed(t, "storage/capped-base"), replayed(t, "storage/capped-new"), func(page *tab) {
		page.click(".roots button")
		page.wantText(".facts:not([hidden])", "Object", "Counts", "calls")
	})
}

func TestAServersPageShowsItsRequests(t *testing.T) {
	rec := replayed(t, "servers/packet-loss-new")
	report, err := analyze.Explain(rec, analyze.Options{})
	if err != nil {
		t.Fatal(err)
	}
	stalls := len(report.Requests.Stalls)
	atBothWidths(t, "packet-loss", rec, nil, func(page *tab) {
		page.wantText(".reasons", "TryFind the hop")
		page.wantText(".requests", "Slowest", "lost packets", fmt.Sprint(stalls, " stalls"))
		page.wantText(".sides", "Latency", "p99", "Open requests, by root")
		if marks := evaluate[int](page, `document.querySelectorAll(".stalls button").length`); marks != stalls || stalls <= 5 {
			t.Errorf("the timeline marks %d of %d stalls", marks, stalls)
		}
		page.press(".stalls button", kb.Enter)
		page.wantText(".window output", "Window")
		page.wantText(".window button", "lost packets")
		page.wantText("#flame h2", "window")
	})
}

func TestAServersDiffFitsBothWidths(t *testing.T) {
	atBothWidths(t, "disk-hog", replayed(t, "servers/disk-hog-base"), replayed(t, "servers/disk-hog-new"), func(page *tab) {
		page.wantText(".answer", "How the mean latency changed")
		page.wantText(".waits", "jbd2/loop0-8", "on the same disk")
	})
}

func TestAWindowsThroughputIsThatOfItsReport(t *testing.T) {
	rate := regexp.MustCompile(`at ([\d.,]+) (\S+)/s`)
	// Each window runs from a share of the recording to its end.
	for name, c := range map[string]struct{ from, tolerance float64 }{
		"format1/repeats":          {0.4, 0.01},
		"format1/phases-base":      {0.1, 0.01}, // it reads what it wrote
		"servers/full-backlog-new": {0.4, 0.01},
		"format1/pipeline-new":     {0.4, 0.05}, // its work is declared, and its stages are matched up anew in each point
	} {
		rec := replayed(t, name)
		page, end := show(t, rec, nil), rec.Runs[0].End().Seconds()
		page.selectWindow("", c.from*end, end)
		var from, to float64
		if _, err := fmt.Sscanf(page.text(".window code"), "--from %g --to %g", &from, &to); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		report, err := analyze.Explain(rec, analyze.Options{Base: analyze.Selection{From: time.Duration(from * 1e9), To: time.Duration(to * 1e9)}})
		if err != nil {
			t.Fatal(err)
		}
		got, want := rate.FindStringSubmatch(page.text(".window output")), rate.FindStringSubmatch("at "+units.Rate(report.Throughput, report.Work.Unit))
		number := func(match []string) float64 {
			value, _ := strconv.ParseFloat(strings.ReplaceAll(match[1], ",", ""), 64)
			return value
		}
		if got == nil || got[2] != want[2] || math.Abs(number(got)/number(want)-1) > c.tolerance {
			t.Errorf("%s: the page says %q, and the report %q", name, page.text(".window output"), want[0])
		}
	}
}
