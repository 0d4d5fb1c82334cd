//go:build linux

package browser

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"lull/test/daemontest"
)

// follow clicks a link or a button, and waits for an element of the page that it leads to.
func (t *tab) follow(selector, arrival string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.ctx, 30*time.Second)
	defer cancel()
	if err := chromedp.Do(ctx, chromedp.Click(chromedp.CSS(selector)), chromedp.WaitVisible(chromedp.CSS(arrival))); err != nil {
		t.Fatalf("from %s to %s: %v", selector, arrival, err)
	}
}

func TestSignInToTheDaemonAndCompareTwoRecordings(t *testing.T) {
	d := daemontest.New(t, daemontest.Quick).Start()
	base := d.Finish("--work", "1ops", "sleep", "0.05").Recording
	next := d.Finish("--work", "1ops", "sleep", "1.5").Recording
	page := newTab(t, d.URL)
	page.expected = "status of 401" // the form comes with that status

	page.do(chromedp.Navigate(d.URL))
	page.press("#token", d.Token)
	page.follow("button.primary", "#targets rect")
	page.wantText("#jobs", "succeeded")
	if seen := evaluate[string](page, "location.href + document.cookie + document.documentElement.outerHTML"); strings.Contains(seen, d.Token) {
		t.Error("the token can be read from the page")
	}

	page.follow(`nav a[href="/recordings"]`, "#compare")
	page.click(`[name=base][value="` + base + `"]`)
	page.click(`[name=new][value="` + next + `"]`)
	page.follow("#compare", ".verdict.slower")
	page.wantText("h1", "times as long")
	page.wantText("nav", "Download new", "pprof")

	page.follow(`nav a[href="/"]`, "#targets")
	page.follow("header button", "#token")
}

func TestSignInLeadsToTheLinkAndUpdatesKeepTheFocus(t *testing.T) {
	d := daemontest.New(t, daemontest.Quick).Start()
	link := "/recordings/" + d.Finish("true").Recording
	page := newTab(t, d.URL)
	page.expected = "status of 401"
	page.do(chromedp.Navigate(d.URL + link))
	page.press("#token", d.Token)
	page.follow("button.primary", "nav a")
	if path := evaluate[string](page, "location.pathname"); path != link {
		t.Errorf("signing in led to %s", path)
	}

	page.follow(`nav a[href="/"]`, "#targets")
	page.press(`#jobs a`, "")
	d.Finish("--name", "later", "true")
	if err := chromedp.Do(page.ctx, chromedp.WaitVisible(chromedp.CSS("#jobs .item + .item"))); err != nil {
		t.Fatal(err)
	}
	if focused := evaluate[string](page, `String(document.activeElement.getAttribute("href"))`); focused != link {
		t.Errorf("after an update the focus is on %s", focused)
	}
}
