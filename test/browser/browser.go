// Package browser drives headless Chromium, for the tests of Lull's pages and
// for screenshots. It is a module of its own, so that Lull does not depend on chromedp.
package browser

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// Program is the browser's name on PATH.
const Program = "chromium"

// Start starts a browser that can reach loopback alone. Each tab derives from the context.
func Start() (context.Context, context.CancelFunc, error) {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(Program), chromedp.DisableGPU, chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("hide-scrollbars", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // it does not start as root otherwise
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, cancel := chromedp.NewContext(allocator)
	return ctx, func() { cancel(); stop() }, chromedp.Do(ctx)
}

// A Log holds what a tab's pages asked for and complained of.
type Log struct {
	mutex              sync.Mutex
	requests, problems []string
}

// Watch starts the log of a tab.
func Watch(tab context.Context) (*Log, error) {
	l := &Log{}
	if err := chromedp.Do(tab); err != nil {
		return nil, err
	}
	return l, chromedp.Listen(tab, func(event any) {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		switch event := event.(type) {
		case *network.EventRequestWillBeSent:
			l.requests = append(l.requests, event.Request.URL)
		case *runtime.EventExceptionThrown:
			l.problems = append(l.problems, (&chromedp.ExceptionError{ExceptionDetails: event.ExceptionDetails}).Error())
		case *runtime.EventConsoleAPICalled:
			l.problems = append(l.problems, fmt.Sprint("console.", event.Type))
		case *page.EventJavascriptDialogOpening:
			l.problems = append(l.problems, "dialog: "+event.Message)
		case *log.EventEntryAdded: // among them, what the security policy blocked
			if event.Entry.Level == "error" {
				l.problems = append(l.problems, event.Entry.Text)
			}
		}
	})
}

// Read returns the URLs that were requested, and the errors, console messages and dialogs.
func (l *Log) Read() (requests, problems []string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.Clone(l.requests), slices.Clone(l.problems)
}

// Prefer sets the system's colour scheme to "light" or "dark".
func Prefer(scheme string) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
		_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
		return err
	})
}

// Settle waits until the page has been laid out and painted.
func Settle() chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		const twoFrames = `new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => done(true))))`
		_, err := chromedp.Run(ctx, chromedp.Evaluate[bool](twoFrames, chromedp.EvalAwaitPromise))
		return err
	})
}
