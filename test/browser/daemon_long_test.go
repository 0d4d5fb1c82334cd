//go:build linux && long

package browser

import (
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"

	"lull/test/daemontest"
)

func TestLongTheOverviewSaysWhenTheDaemonHangs(t *testing.T) {
	d := daemontest.New(t, daemontest.Quick).Start()
	page := signedIn(t, d, d.URL)
	d.Signal(syscall.SIGSTOP)
	err := chromedp.Do(page.ctx, chromedp.WaitVisible(chromedp.CSS(".stale")))
	if d.Signal(syscall.SIGCONT); err != nil {
		t.Fatal(err)
	}
	page.wantText(".stale", "These figures are old")
}
