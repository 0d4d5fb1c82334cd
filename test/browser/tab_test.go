package browser

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"lull/test/lab/need"
)

// The tests share one browser, since starting it takes longer than any of them.
var (
	stopBrowser   = func() {}
	sharedBrowser = sync.OnceValues(func() (ctx context.Context, err error) {
		ctx, stopBrowser, err = Start()
		return ctx, err
	})
)

func TestMain(m *testing.M) {
	status := m.Run()
	stopBrowser()
	os.Exit(status)
}

// A tab fails its test on the first action that fails.
type tab struct {
	testing.TB
	ctx context.Context
	// expected is part of a complaint that does not fail the test.
	expected string
}

// newTab opens an empty tab. Its test fails if a page logs an error, opens a
// dialog or asks for a URL that does not start with allowed.
func newTab(t testing.TB, allowed string) *tab {
	t.Helper()
	need.Program(t, Program)
	shared, err := sharedBrowser()
	if err != nil {
		t.Fatal(err)
	}
	ctx, closeTab := chromedp.NewContext(shared)
	t.Cleanup(closeTab)
	log, err := Watch(ctx)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	opened := &tab{TB: t, ctx: ctx}
	t.Cleanup(func() {
		cancel()
		requests, problems := log.Read()
		for _, url := range requests {
			if !strings.HasPrefix(url, allowed) && !strings.HasPrefix(url, "data:") {
				t.Errorf("the page asked for %s", url)
			}
		}
		for _, problem := range problems {
			if opened.expected == "" || !strings.Contains(problem, opened.expected) {
				t.Errorf("in the browser: %s", problem)
			}
		}
	})
	opened.do(chromedp.EmulateViewport(1200, 900))
	return opened
}

// do runs actions, and lets the page settle.
func (t *tab) do(actions ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	if err := chromedp.Do(t.ctx, append(actions, Settle())...); err != nil {
		t.Fatal(err)
	}
}

func evaluate[T any](t *tab, format string, args ...any) T {
	t.Helper()
	value, err := chromedp.Run(t.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...)))
	if err != nil {
		t.Fatalf("%s: %v", fmt.Sprintf(format, args...), err)
	}
	return value
}

func (t *tab) text(selector string) string {
	t.Helper()
	return evaluate[string](t, "document.querySelector(%q).textContent", selector)
}

// wantText checks that an element's text holds every part.
func (t *tab) wantText(selector string, parts ...string) {
	t.Helper()
	text := t.text(selector)
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s says %q, want %q in it", selector, text, part)
		}
	}
}

type rectangle struct {
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

// place scrolls to an element and says where it is in the window.
func (t *tab) place(selector string) rectangle {
	t.Helper()
	return evaluate[rectangle](t, `(e => (e.scrollIntoView({block: "center"}), e.getBoundingClientRect().toJSON()))(document.querySelector(%q))`, selector)
}

func (t *tab) click(selector string) {
	t.Helper()
	box := t.place(selector)
	t.do(chromedp.MouseClickXY(box.X+box.Width/2, box.Y+box.Height/2))
}

// press focuses an element and types keys. As on a keyboard, a character comes with its key, so a handler can swallow it.
func (t *tab) press(selector, keys string) {
	t.Helper()
	evaluate[bool](t, "(document.querySelector(%q).focus(), true)", selector)
	for _, key := range keys {
		down := input.DispatchKeyEventParams{Type: "keyDown", Key: string(key), Text: string(key)}
		if known := kb.Keys[key]; known != nil {
			down.Key, down.Code, down.Text, down.WindowsVirtualKeyCode = known.Key, known.Code, known.Text, known.Windows
		}
		up := down
		up.Type, up.Text = "keyUp", ""
		for _, event := range []input.DispatchKeyEventParams{down, up} {
			if _, err := chromedp.Call(t.ctx, input.DispatchKeyEvent, event); err != nil {
				t.Fatal(err)
			}
		}
	}
	t.do()
}
