//go:build linux

package main

import (
	"fmt"
	"os"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"lull/analyze"
	"lull/recording"
)

const (
	crowdFlag   = "be-crowd"
	crowdSize   = 2000
	crowdLength = 3 * time.Second
)

// beCrowd starts threads that only sleep, and wakes every millisecond itself.
func beCrowd(rest time.Duration) {
	sleep := func(length time.Duration) { _ = unix.Nanosleep(new(unix.NsecToTimespec(int64(length))), nil) }
	end := time.Now().Add(crowdLength)
	for range crowdSize {
		go func() {
			for runtime.LockOSThread(); ; {
				sleep(rest)
			}
		}()
	}
	for time.Now().Before(end) {
		sleep(time.Millisecond)
	}
}

// crowd takes Lull's own CPU time while it records many threads, from their births to their ends.
func (b *bench) crowd() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	for _, tier := range []struct{ name, goal string }{{"ebpf", "3%"}, {"perf", "5%"}, {"proc", "5%"}} {
		for _, crowd := range []struct{ name, rest, goal string }{{"parked", "1h", tier.goal}, {"that wake each second", "1s", ""}} {
			if _, err := b.timed(b.lull, "run", "-q", "--tier", tier.name, "-o", b.output(), "--", self, "-"+crowdFlag, crowd.rest); err != nil {
				return err
			}
			whole, err := recording.ReadFile(b.output())
			if err != nil {
				return err
			}
			// Meeting a thread is a cost of its own, which a longer run would spread thinner.
			for _, part := range []analyze.Selection{{}, {From: crowdLength / 2, To: crowdLength * 3 / 4}} {
				report, err := analyze.Explain(whole, analyze.Options{Base: part})
				if err != nil {
					return err
				}
				m := percent(fmt.Sprintf("%d threads %s, %s tier: share of a CPU", crowdSize, crowd.name, tier.name), crowd.goal)
				if part.To != 0 {
					m.title += " once all are met"
				}
				b.results.add(m, lull.name, report.Cost.RecorderSeconds/report.WallSeconds)
			}
		}
	}
	return nil
}
