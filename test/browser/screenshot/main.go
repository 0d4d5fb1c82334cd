// Screenshot saves a page that "lull export" wrote as a PNG file.
package main

import (
	"context"
	"flag"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/chromedp/chromedp"

	"lull/test/browser"
)

type options struct {
	width         int64
	scale         float64
	scheme, until string
}

func main() {
	var o options
	flag.Int64Var(&o.width, "width", 1200, "the window's width, in CSS pixels")
	flag.Float64Var(&o.scale, "scale", 1, "device pixels for each CSS pixel")
	flag.StringVar(&o.scheme, "scheme", "light", "light or dark")
	flag.StringVar(&o.until, "until", "main", "end the picture after the last element that matches this `selector`")
	flag.Parse()
	if flag.NArg() != 2 {
		fmt.Fprintln(os.Stderr, "usage: screenshot [flags] PAGE.html OUT.png")
		os.Exit(2)
	}
	if err := o.shoot(flag.Arg(0), flag.Arg(1)); err != nil {
		fmt.Fprintln(os.Stderr, "screenshot:", err)
		os.Exit(1)
	}
}

func (o options) shoot(page, out string) error {
	path, err := filepath.Abs(page)
	if err != nil {
		return err
	}
	tab, stop, err := browser.Start()
	defer stop()
	if err != nil {
		return err
	}
	log, err := browser.Watch(tab)
	if err != nil {
		return err
	}
	tab, cancel := context.WithTimeout(tab, 2*time.Minute)
	defer cancel()
	resize := func(height int64) chromedp.Action[chromedp.Void] {
		return chromedp.Steps(chromedp.EmulateViewport(o.width, height, chromedp.EmulateScale(o.scale)), browser.Settle())
	}
	address := url.URL{Scheme: "file", Path: path}
	if err := chromedp.Do(tab, browser.Prefer(o.scheme), resize(800), chromedp.Navigate(address.String()), browser.Settle()); err != nil {
		return err
	}
	const lowestEdge = "Math.max(...[...document.querySelectorAll(%q)].map(e => e.getBoundingClientRect().bottom))"
	bottom, err := chromedp.Run(tab, chromedp.Evaluate[float64](fmt.Sprintf(lowestEdge, o.until)))
	if err != nil {
		return err
	}
	const margin = 13 // just short of the next card
	if err := chromedp.Do(tab, resize(int64(bottom)+margin)); err != nil {
		return err
	}
	picture, err := chromedp.Run(tab, chromedp.CaptureScreenshot())
	if err != nil {
		return err
	}
	if _, problems := log.Read(); len(problems) > 0 {
		return fmt.Errorf("the page is broken: %q", problems)
	}
	return os.WriteFile(out, picture, 0o666)
}
