//go:build linux && long

package browser

import (
	"syscall"
	"testing"
	"time"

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

func TestLongAFaultOfTwentySecondsIsExplainedUnderTheDefaults(t *testing.T) {
	explainsAFaultFromBeforeAKill(t, "incidents: {programs: 0}", 20*time.Second)
}
