package browser

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"lull/internal/render/html"
	"lull/recording"
	"lull/test/rendertest"
)

type stretches = []rendertest.Stretch

// The good run reads 900 MB/s and the bad one 200 MB/s. The other turns from one into the other.
var (
	good    = stretches{{Slices: 10, Waiting: 0.1}}
	bad     = stretches{{Slices: 10, Waiting: 0.8}}
	turning = append(stretches{good[0]}, bad...)
)

func record(parts stretches) *recording.Recording { return rendertest.Recording("dd", parts...) }

func render(t testing.TB, base, next *recording.Recording) []byte {
	t.Helper()
	var page bytes.Buffer
	if err := html.Write(&page, base, next, html.Options{}); err != nil {
		t.Fatal(err)
	}
	return page.Bytes()
}

// save returns the URL of a page's file.
func save(t testing.TB, page []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "page.html")
	if err := os.WriteFile(path, page, 0o600); err != nil {
		t.Fatal(err)
	}
	return "file://" + path
}

func open(t *testing.T, url string) *tab {
	t.Helper()
	page := newTab(t, url)
	page.do(chromedp.Navigate(url))
	if !evaluate[bool](page, `"ready" in document.body.dataset`) {
		t.Fatal("the script did not finish")
	}
	return page
}

func show(t *testing.T, base, next *recording.Recording) *tab {
	t.Helper()
	return open(t, save(t, render(t, base, next)))
}

// selectWindow types the two ends of a side's window, in seconds.
func (t *tab) selectWindow(side string, from, to float64) {
	t.Helper()
	for i, seconds := range []float64{from, to} {
		field := fmt.Sprintf("[data-side=%q] [name=%s]", side, []string{"from", "to"}[i])
		t.press(field, kb.End+strings.Repeat(kb.Backspace, len(evaluate[string](t, "document.querySelector(%q).value", field)))+fmt.Sprintf("%.3f", seconds)+kb.Enter)
	}
}

func TestClickingARootShowsItsStacks(t *testing.T) {
	page := show(t, record(good), record(bad))
	page.wantText("h1", "78%")
	page.click(".roots button")
	// For the bad run's 200 MB, the good one waits 22 ms.
	page.wantText("#flame-status", "dd: waiting for reads", "22.2 ms → 800 ms (+778 ms)")
	if top := evaluate[float64](page, `document.querySelector("#flame canvas").getBoundingClientRect().top`); top < 0 || top > 800 {
		t.Errorf("the flame graph is at %v, out of sight", top)
	}
	page.do(chromedp.KeyEvent(strings.Repeat(kb.ArrowDown, 11)))
	page.wantText("#flame-status", "io_schedule", "in dd: waiting for reads")
}

func TestFlameGraphSearchesAndZooms(t *testing.T) {
	page := show(t, record(bad), nil)
	picture := func() string { return evaluate[string](page, `document.querySelector("#flame canvas").toDataURL()`) }
	plain := picture()
	// Three frames of one stack match, and its time counts once.
	page.press("#flame-search", "SCHEDULE")
	page.wantText("#flame-matches", "80%")
	if picture() == plain {
		t.Error("the search marked nothing")
	}
	page.press("#flame-search", kb.Enter)
	page.wantText("#flame-status", "io_schedule: 800 ms")
	page.press("#flame-search", "(")
	page.wantText("#flame-matches", "Nothing matches")
	page.click("#flame-reset")

	clickSecondRow := func(across float64) {
		canvas := page.place("#flame canvas")
		page.do(chromedp.MouseClickXY(canvas.X+across*canvas.Width, canvas.Y+30))
	}
	clickSecondRow(0.9)
	page.wantText("#flame-status", "copying data", "200 ms, 20%")
	clickSecondRow(0.1) // it now fills the row
	page.wantText("#flame-status", "copying data")
	page.press("#flame canvas", kb.Escape)
	clickSecondRow(0.1)
	page.wantText("#flame-status", "waiting for reads")
}

func TestRootsAndStacksFollowTheWindow(t *testing.T) {
	page := show(t, record(turning), nil)
	page.wantText(".window", "2 s at 550 MB/s", "45%dd: waiting for reads")
	plot := page.place(".u-over")
	y := plot.Y + plot.Height/2
	page.do(chromedp.DragAndDropXY(plot.X+0.6*plot.Width, y, plot.X+0.9*plot.Width, y, 3))
	page.wantText(".window", "600 ms at 200 MB/s", "80%dd: waiting for reads", "--from 1.2 --to 1.8")
	page.wantText("#flame-status", "all: 600 ms")
	if !evaluate[bool](page, `[...document.querySelectorAll(".u-select")].every(shade => shade.offsetWidth > 100 && shade.offsetHeight > 20)`) {
		t.Error("not every chart shades the window")
	}
	// The pointer is still over the first chart, and the others follow it.
	page.wantText(".sides", "CPU 0: 20%", "nvme0q1: 8.01k/s", "nvme0n1: 80%")

	page.press("[name=from]", kb.End+strings.Repeat(kb.Backspace, 3)+"0"+kb.Tab+"1"+kb.Enter)
	page.wantText(".window", "1 s at 900 MB/s", "90%dd: copying data")
	page.press(".window button", kb.Enter)
	page.wantText("#flame-status", "copying data", "900 ms, 90%")
	page.do(chromedp.MouseClickXY(plot.X+50, page.place(".u-over").Y+10, chromedp.ClickCount(2)))
	page.wantText(".window", "All: 2 s")
	page.wantText("#flame-status", "copying data", "1.1 s, 55%")
}

func TestADiffsWindowsCompareAtEqualWork(t *testing.T) {
	page := show(t, record(turning), record(turning))
	page.selectWindow("base", 0, 1)
	page.selectWindow("new", 1, 2)
	page.click(`[data-side="new"] .window button`)
	page.wantText("#flame-status", "waiting for reads", "22.2 ms → 800 ms")
}

func TestChoosingAPhaseShowsItsAnswer(t *testing.T) {
	first := rendertest.Stretch{Phase: "first", Slices: 10, Waiting: 0.1}
	page := show(t, record(stretches{first, {Phase: "second", Slices: 10, Waiting: 0.1}}), record(stretches{first, {Phase: "second", Slices: 10, Waiting: 0.8}}))
	page.wantText("article:not([hidden]) .verdict", "slower")
	page.press(`[data-show="1"]`, kb.Enter)
	page.wantText("article:not([hidden]) .verdict", "same")
	page.wantText("#flame-status", "all: 1 s → 1 s")
}

func TestHostileNamesStayText(t *testing.T) {
	const markup = "</script><img src=x onerror=alert(1)>"
	hostile := func(waiting float64) *recording.Recording {
		return rendertest.Recording(rendertest.Hostile, rendertest.Stretch{Phase: rendertest.Hostile, Slices: 5, Waiting: waiting},
			rendertest.Stretch{Phase: "<!--<script>", Slices: 5, Waiting: 0.1})
	}
	for _, next := range []*recording.Recording{nil, hostile(0.8)} {
		page := show(t, hostile(0.1), next)
		page.wantText("#view", markup)
		page.press("#flame-search", "main_"+markup+kb.Enter)
		page.wantText("#flame-status", "main_"+markup)
		if count := evaluate[int](page, `document.querySelectorAll("img, script").length`); count != 2 {
			t.Errorf("the page has %d images and scripts, want its own 2", count)
		}
	}
}

func TestServedPageFitsAPhoneInBothThemes(t *testing.T) {
	content := render(t, record(good), record(turning))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Security-Policy", html.Policy())
		_, _ = w.Write(content)
	}))
	t.Cleanup(server.Close)
	page := open(t, server.URL)
	page.do(chromedp.EmulateViewport(400, 800), Prefer("dark"), Settle())
	if width := evaluate[int](page, "document.documentElement.scrollWidth"); width > 400 {
		t.Errorf("the page is %d pixels wide", width)
	}
	background := func() string { return evaluate[string](page, "getComputedStyle(document.body).backgroundColor") }
	dark := background()
	page.press("#theme", kb.Enter)
	if light := background(); dark != "rgb(16, 19, 24)" || light != "rgb(244, 245, 247)" {
		t.Errorf("the background is %s, and %s after the switch", dark, light)
	}
}

// The other tests pass by the log's silence, so it must be able to speak.
func TestLogSeesRequestsAndErrors(t *testing.T) {
	url := save(t, []byte(`<meta http-equiv="Content-Security-Policy" content="style-src 'none'"><style>p{}</style><img src="absent.png"><script>null.x</script>`))
	newTab(t, "") // checks that there is a browser
	shared, _ := sharedBrowser()
	ctx, closeTab := chromedp.NewContext(shared)
	defer closeTab()
	log, err := Watch(ctx)
	if err != nil {
		t.Fatal(err)
	}
	(&tab{TB: t, ctx: ctx}).do(chromedp.Navigate(url))
	requests, problems := log.Read()
	for _, want := range []string{"absent.png", "TypeError", "Content Security Policy"} {
		if seen := strings.Join(append(requests, problems...), "\n"); !strings.Contains(seen, want) {
			t.Errorf("no %s in the log:\n%s", want, seen)
		}
	}
}

// BenchmarkOpen times a page of 50,000 distinct stacks, from navigation until it is painted.
func BenchmarkOpen(b *testing.B) {
	content := render(b, record(stretches{{Slices: 100, Waiting: 0.1, Functions: 500}}), nil)
	url := save(b, content)
	page := newTab(b, url)
	// The page's own CPU time tells more than the wall time on a busy machine.
	if _, err := chromedp.Call(page.ctx, performance.Enable, performance.EnableParams{TimeDomain: "threadTicks"}); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		page.do(chromedp.Navigate(url))
	}
	last, err := chromedp.Call(page.ctx, performance.GetMetrics, cdp.Empty{})
	if err != nil {
		b.Fatal(err)
	}
	for _, metric := range last.Metrics {
		if metric.Name == "TaskDuration" {
			b.ReportMetric(metric.Value, "cpu-s/page")
		}
	}
	page.wantText("#flame-status", "all: 10 s")
	b.ReportMetric(float64(len(content))/1e6, "MB/page")
}
