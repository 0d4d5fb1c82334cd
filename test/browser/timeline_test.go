//go:build linux

package browser

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/internal/daemon/api"
	"lull/test/daemontest"
	"lull/test/lab"
)

func signedIn(t *testing.T, d *daemontest.Daemon, allowed string) *tab {
	page := newTab(t, allowed)
	page.expected = "status of 401"
	page.do(chromedp.Navigate(d.URL))
	page.press("#token", d.Token)
	page.follow("button.primary", "#targets")
	return page
}

// chooseStretch drags across a target's chart, from one instant to another.
func (t *tab) chooseStretch(target string, from, to time.Time) {
	t.Helper()
	box, edges := t.place(fmt.Sprintf(".lanes[data-target=%q]", target)), evaluate[[]int64](t, `["from", "to"].map(key => Number(document.querySelector("#stretch").dataset[key]))`)
	for i, instant := range []time.Time{from, to, to} {
		event := input.DispatchMouseEventParams{
			Type: "mousePressed", Button: "left", ClickCount: 1,
			X: box.X + box.Width*float64(instant.UnixMilli()-edges[0])/float64(edges[1]-edges[0]), Y: box.Y + box.Height - 10,
		}
		switch i {
		case 1:
			event.Type = "mouseMoved"
		case 2:
			event.Type = "mouseReleased"
		}
		if _, err := chromedp.Call(t.ctx, input.DispatchMouseEvent, event); err != nil {
			t.Fatal(err)
		}
	}
	t.do()
}

// look checks that the page fits its width, and leaves a picture in the folder that LULL_SCREENSHOTS names, if it does.
func (t *tab) look(name string) {
	t.Helper()
	if over := evaluate[float64](t, "document.documentElement.scrollWidth - innerWidth"); over > 0 {
		t.Errorf("%s is %v px too wide", name, over)
	}
	if folder := os.Getenv("LULL_SCREENSHOTS"); folder != "" {
		// A capture beyond the viewport shrinks it for a moment, and may show the charts as they were drawn for that.
		size := evaluate[[]int64](t, "[innerWidth, innerHeight, document.documentElement.scrollHeight]")
		t.do(chromedp.EmulateViewport(size[0], size[2]))
		defer t.do(chromedp.EmulateViewport(size[0], size[1]))
		picture, err := chromedp.Run(t.ctx, chromedp.CaptureScreenshot())
		if err == nil {
			err = os.WriteFile(filepath.Join(folder, name+".png"), picture, 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestTheTimelineExplainsAFaultFromBeforeAKill(t *testing.T) {
	explainsAFaultFromBeforeAKill(t, "watch: {tier: ebpf, step: 1s, budget: 100%}\nincidents: {drop: 0.85, hold: 2s, programs: 0}", 5*time.Second)
}

// explainsAFaultFromBeforeAKill throttles a reader for at least some time, and then kills the daemon and starts it again.
func explainsAFaultFromBeforeAKill(t *testing.T, config string, fault time.Duration) {
	disk, group, d := lab.SizedDisk(t, "", 16*lab.MiB), lab.Cgroup(t, "io"), daemontest.New(t, "")
	d.Configure(config + "\ntargets: [{name: reader, cgroup: " + group.Path + "}]")
	args := group.Inside("sh", "-c", `while dd if="$0" of=/dev/null bs=256k iflag=direct status=none; do :; done`, disk.Device)
	reader := exec.Command(args[0], args[1:]...)
	reader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := reader.Start(); err != nil {
		t.Fatal(err)
	}
	stop := sync.OnceFunc(func() { _, _ = syscall.Kill(-reader.Process.Pid, syscall.SIGKILL), reader.Wait() })
	t.Cleanup(stop)
	d.Start().Lull("profile", "--seconds", "1", "wall")
	good := time.Now()
	d.Lull("profile", "--seconds", "3", "wall")
	d.Await("a baseline", func() bool { return daemontest.Get[[]api.Target](d, "targets")[1].State == api.Watching })
	before := time.Now()
	group.LimitIO(disk.Number, "rbps", 1_000_000)
	bad, after := time.Now().Add(2*time.Second), time.Now().Add(fault)
	d.AwaitStored(after)
	d.Await("an incident", func() bool { return len(daemontest.Get[[]api.Incident](d, "incidents")) > 0 })
	d.Stop(syscall.SIGKILL)
	killed := time.Now()
	stop()
	page := signedIn(t, d.Start(), d.URL)

	if ended := daemontest.Get[[]api.Incident](d, "incidents")[0].Ended; ended.Before(bad) || ended.After(killed) {
		t.Errorf("the incident ends at %v, and the kill was at %v", ended, killed)
	}
	text, err := exec.Command(lab.Binary(t), "report", "--state-dir", d.State, "--at", bad.Format(time.DateTime), "--target", "reader", "--json").Output()
	var report analyze.Report
	if err = cmp.Or(err, json.Unmarshal(text, &report)); err != nil || report.Roots[0].Cause != cause.IOLimit {
		t.Fatalf("that minute has the roots %+v: %v", report.Roots, err)
	}
	for _, width := range []int64{1280, 400} {
		page.do(chromedp.EmulateViewport(width, 900), chromedp.Navigate(d.URL))
		page.wantText("#incidents", "interrupted", "\nto ")
		page.look(fmt.Sprint("overview-", width))
		headline := strings.ReplaceAll(page.text("#incidents .lead"), "\u00a0", " ")
		page.follow(`nav a[href="/timeline"]`, ".marks rect")
		timeline := evaluate[string](page, "location.href")
		page.follow(".marks rect", "h1")
		if own := strings.ReplaceAll(page.text("h1"), "\u00a0", " "); !strings.Contains(own, strings.TrimSuffix(headline, ".")) {
			t.Errorf("the incident's row says %q, and its page %q", headline, own)
		}

		page.do(chromedp.Navigate(timeline))
		page.chooseStretch("reader", bad, after)
		page.follow("#report", "h1")
		page.wantText(".roots button", "I/O limit", "1000000")
		page.look(fmt.Sprint("stretch-", width))

		page.do(chromedp.Navigate(timeline))
		page.chooseStretch("reader", bad, after)
		page.chooseStretch("reader", good, before)
		page.look(fmt.Sprint("timeline-", width))
		page.follow("#compare", "h1")
		page.wantText("body", "Throughput fell", "I/O limit")
	}
}

func TestALinkFromAnotherSiteNeedsNoToken(t *testing.T) {
	d := daemontest.New(t, daemontest.Quick).Start()
	// A page of a data URL belongs to no site, as one of a chat does not belong to the daemon's.
	page := signedIn(t, d, d.URL)
	page.do(chromedp.Navigate(`data:text/html,<a href="` + d.URL + `">slow again</a>`))
	page.follow("a", "header")
	page.wantText("main", "Targets")
}
