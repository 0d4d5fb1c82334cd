package browser

import (
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"lull/test/rendertest"
)

func TestSearchBoxLetsTabOutAndIgnoresSpacesAround(t *testing.T) {
	page := show(t, record(bad), nil)
	page.press("#flame-search", "schedule "+kb.Tab)
	page.wantText("#flame-matches", "80%")
	if focused := evaluate[string](page, "document.activeElement.tagName"); focused != "CANVAS" {
		t.Errorf("after Tab the focus is on %s", focused)
	}
}

func TestLegendsFollowTheWindow(t *testing.T) {
	page := show(t, record(turning), nil)
	page.wantText(".legend", "550 MB/s")
	page.press("[name=from]", kb.Backspace+kb.Delete+"1"+kb.Enter)
	page.wantText(".window", "1 s at 200 MB/s")
	page.wantText(".legend", "200 MB/s")
	page.wantText(".sides", "nvme0n1: 80%")
}

func TestDraggingByTouchSelectsAWindow(t *testing.T) {
	page := show(t, record(turning), nil)
	page.do(chromedp.EmulateViewport(1200, 900, chromedp.EmulateTouch))
	plot := page.place(".u-over")
	touch := func(kind input.DispatchTouchEventType, across ...float64) {
		points := []*input.TouchPoint{}
		for _, x := range across {
			points = append(points, &input.TouchPoint{X: plot.X + x*plot.Width, Y: plot.Y + plot.Height/2})
		}
		if _, err := chromedp.Call(page.ctx, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: kind, TouchPoints: points}); err != nil {
			t.Fatal(err)
		}
		page.do()
	}
	touch("touchStart", 0.9)
	touch("touchMove", 0.75)
	touch("touchMove", 0.6)
	touch("touchEnd")
	page.wantText(".window", "600 ms at 200 MB/s", "--from 1.2 --to 1.8")
}

func TestPhaseAndThemeOutliveBackAndReload(t *testing.T) {
	page := show(t, record(stretches{{Phase: "first", Slices: 10, Waiting: 0.1}, {Phase: "second", Slices: 10, Waiting: 0.8}}), nil)
	t.Cleanup(func() { evaluate[bool](page, "(localStorage.clear(), true)") }) // the tests share a browser
	wantView := func(when, want string) {
		t.Helper()
		if got := evaluate[string](page, `document.querySelector("article:not([hidden])").dataset.view`); got != want {
			t.Errorf("%s, view %s is shown, want %s", when, got, want)
		}
	}
	page.click(`[data-show="1"]`)
	page.click(`[data-show="2"]`)
	page.click("#theme")
	theme := evaluate[string](page, "document.documentElement.dataset.theme")
	page.do(chromedp.Reload())
	wantView("after a reload", "2")
	if now := evaluate[string](page, "String(document.documentElement.dataset.theme)"); now != theme {
		t.Fatalf("after a reload the theme is %s, want %s", now, theme)
	}
	const back = `new Promise(done => { addEventListener("popstate", () => done(true)); history.back() })`
	if _, err := chromedp.Run(page.ctx, chromedp.Evaluate[bool](back, chromedp.EvalAwaitPromise)); err != nil {
		t.Fatal(err)
	}
	page.do()
	wantView("after Back", "1")
}

func TestALongCommandLeavesTheAnswerOnTheScreen(t *testing.T) {
	base, next := record(good), rendertest.Recording("dd", bad...)
	base.Runs[0].Command = append([]string{"dd"}, slices.Repeat([]string{"--option=" + strings.Repeat("a", 30)}, 150)...)
	next.Runs[0].Command = append([]string{"dd"}, slices.Repeat([]string{"--choice=" + strings.Repeat("b", 30)}, 150)...)
	page := show(t, base, next)
	page.wantText(".reasons", "command")
	// The findings and what to try come after it.
	if height := evaluate[float64](page, `document.querySelector('[data-label="Changed"]').offsetHeight`); height > 140 {
		t.Errorf("the command is %v pixels tall", height)
	}
}
