package importer_test

import (
	"fmt"
	"strings"
	"testing"

	"lull/analyze"
	"lull/internal/importer/importertest"
)

func dd(operands string, seconds float64) string {
	return fmt.Sprintf("$ dd %s\n1000000 bytes copied, %g s, %.1f kB/s\n", operands, seconds, 1000/seconds)
}

func fioJob(options, lines string) string {
	return "j: (g=0): rw=randrw, bs=(R) 4096B-4096B, " + options + "\nj: (groupid=0, jobs=1): err= 0: pid=7\n" + lines + "  cpu : usr=1.00%, sys=4.00%, ctx=9\n"
}

func fioFlow(direction string, iops int, micros, deviation float64) string {
	return fmt.Sprintf("  %s: IOPS=%d, BW=%dKiB/s (1kB/s)(1MiB/10000msec)\n  lat (usec): min=1, max=9, avg=%g, stdev=1\n  bw (KiB/s): min=1, max=9, avg=100, stdev=%g\n",
		direction, iops, 4*iops, micros, deviation)
}

func iostat(rows string) string { return "Device w/s wkB/s w_await aqu-sz %util\n" + rows }

const vmstat = "r b swpd free buff cache si so bi bo in cs us sy id wa st\n0 0 0 9 1 5 0 0 1 1 5 6 9 1 90 0 0\n"

const topCPU = "%Cpu(s): 1.0 us, 9.0 sy, 0.0 ni, 20.0 id, 70.0 wa, 0.0 hi, 0.0 si, 0.0 st\n"

var (
	blockedAIO   = fioJob("ioengine=libaio, iodepth=16", "  read: IOPS=200, BW=800KiB/s (1kB/s)(1MiB/10000msec)\n  slat (msec): min=1, avg=4.9\n  clat (msec): min=1, avg=75\n")
	untimedSyncs = fioJob("ioengine=sync, iodepth=1", fioFlow("write", 100, 3, 20))
)

func TestMonitorsRuleSuspectsOut(t *testing.T) {
	for input, want := range map[string][]string{
		topCPU: {"interrupt-load", "steal"},
		strings.Replace(topCPU, "0.0 st", "30.0 st", 1):      {"interrupt-load"},
		vmstat + "0 3 9 9 1 5 0 0 900 900 5 6 1 1 38 60 0\n": {"steal"},
		vmstat: nil, // the mean since boot
	} {
		var ruledOut []string
		for _, check := range explained(t, input).Checks {
			if check.Verdict == analyze.RuledOut {
				ruledOut = append(ruledOut, check.ID)
			}
		}
		importertest.Equal(t, want, ruledOut)
	}
}

func explained(t *testing.T, input string) *analyze.Report {
	t.Helper()
	report, err := analyze.Explain(importertest.MustRead(t, input).Recording(), analyze.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func told(report *analyze.Report) string {
	text := strings.Join(report.Summary, " ")
	for _, finding := range report.Findings {
		text += " " + finding.Text + " " + finding.Try
	}
	return text
}

func TestWhatTheNumbersShow(t *testing.T) {
	const write = "if=/dev/zero of=/a/f bs=1M"
	for _, c := range []struct{ name, input, says, omits string }{
		{"before and after", "Before:\n" + dd(write, 1.5) + "After:\n" + dd(write, 6), `from "Before" to "After": Throughput fell 75%`, "differ in"},
		{"one job in two places", "$ time cp f /a\nreal 1.0\n$ time cp f /b\nreal 4.0\n", "Throughput fell 75%", ""},
		{"two jobs", "$ time make clean\nreal 1.0\n$ time make all\nreal 4.0\n", "", "fell"},
		{"a gain", "old:\n" + dd(write, 3) + "new:\n" + dd(write, 1.5), "Throughput rose 100%", ""},
		{"two changes", dd(write, 1.5) + dd("if=/dev/zero of=/b/f bs=4k oflag=direct", 6), "differ in block size and direct I/O", ""},
		{"place and flags", dd(write, 1.5) + dd("if=/dev/zero of=/b/f bs=1M conv=fsync", 6), "differ in flushing and place", ""},
		{"no flush", dd(write, 0.002), "not flushed, so the rate may be that of the page cache", "lull run"},
		{"a crawl", dd(write, 1.5), "too slowly for the page cache", "may be that of"},
		{"a slow reread", dd(write, 1.5) + dd("if=/a/f of=/dev/null bs=1M", 0.5), "", "had just been"},
		{"a device has no cache between runs", dd("of=/dev/sdb bs=1M", 0.004) + dd("if=/dev/sdb bs=1M", 0.001), "", "page cache"},
		{"buffered libaio", "$ fio --name=j --iodepth=16\n" + blockedAIO, "Each thread has one in flight, not 16", "Little"},
		{"libaio with unknown options", blockedAIO, "blocked in submitting requests", "Little"},
		{"direct libaio", "$ fio --name=j --direct=1\n" + fioJob("ioengine=libaio, iodepth=16", fioFlow("read", 200, 80000, 20)), "16 of the 16", "submit"},
		{"syncs that fio did not time", "$ fio --name=j --fsync=2\n" + untimedSyncs, "A sync takes 20.0 ms", "memory"},
		{"or a pause", "$ fio --name=j --fsync=2 --rate_iops=100\n" + untimedSyncs, "The rest passed between requests", "A sync takes"},
		{"or either", untimedSyncs, "The rest passed between requests", "memory"},
		{"both directions", "Device r/s w/s rkB/s wkB/s r_await w_await aqu-sz %util\nsda 95 5 380 20 10 200 2 99\n", "95 reads a second of 10 ms each, 5 writes a second of 200 ms each", ""},
		{"one wait for both", "Device r/s w/s rkB/s wkB/s await %util\nsda 95 5 380 20 20 99\n", "100 requests a second of 20 ms", ""},
		{"no memory left", topCPU + "KiB Mem : 8388608 total, 90000 free, 8278608 used, 20000 buff/cache\nKiB Swap: 0 total, 0 free, 0 used. 10240 avail Mem\n", "out of memory: 10 MiB of 8 GiB", "at fault"},
		{"none in an old top", topCPU + "Mem: 1048576k total, 1040384k used, 8192k free, 1024k buffers\nSwap: 999999k total, 0k used, 999999k free, 3072k cached\n", "out of memory: 12 MiB of 1 GiB", ""},
		{"memory full of cache", topCPU + "KiB Mem : 13421772+total, 90000 free, 900000 used, 13300000+buff/cache\n", "Of 128 GiB of memory, 127 GiB was available", "out of memory"},
		{"a cache that was not pasted", topCPU + "Mem: 1048576k total, 1040384k used, 8192k free, 1024k buffers\n", "", "memory"},
		{"kswapd", topCPU + "PID USER S %CPU COMMAND\n40 root R 80.0 kswapd0\n", "kswapd takes 80% of a CPU", ""},
		{"a time with no rate", "real 10\nuser 1\nsys 1\n", "it would still take 2 s at least", "throughput"},
		{"a scroll bar", "  70.00%  [kernel]  [k] queued_spin_lock_slowpath ▒\n  30.00%  [kernel]  [k] queued_spin_lock_slowpath      a\n", "100% of it is CPU time, spinning", "▒"},
		{"a stale frame on top", "[<0>] pipe_write+0x40/0x40\n[<0>] pipe_read+0x0/0x80\n[<0>] jbd2_log_wait_commit+0x1/0x2\n", "journal commits", "pipe"},
		{"only doubtful frames", "task:db state:D\n schedule+0x1/0x2\n ? jbd2_log_wait_commit+0x1/0x2\n ? pipe_read+0x9/0x9\n", "journal commits", "pipe"},
		{"a flush", dd(write+" conv=fsync", 1.5), "sudo lull run -- COMMAND", "not flushed"},
		{"a reread", dd(write, 1.5) + dd("if=/a/f of=/dev/null bs=1M", 0.001), "had just been read or written", ""},
		{"dropped caches", dd(write, 1.5) + "# echo 3 > /proc/sys/vm/drop_caches\n" + dd("if=/a/f of=/dev/null bs=1M", 0.001), "", "had just been"},
		{"synchronous writes", dd("if=/dev/zero of=f bs=1000 oflag=dsync", 5), "latency, not bandwidth: 5 ms a write, 200 a second", ""},
		{"sectors", dd("if=/dev/sda of=/dev/null bs=512", 5), "cost of a call", ""},
		{"depth", fioJob("ioengine=psync, iodepth=32", fioFlow("read", 1100, 900, 30)), "0.99 of the 32 requests asked for were in flight. This I/O engine is synchronous", "cap"},
		{"a cap", fioJob("iodepth=8", fioFlow("read", 3001, 2660, 0.5)), "flat at 3,000 requests a second", ""},
		{"round, but not flat", fioJob("iodepth=8", fioFlow("read", 3001, 2660, 20)), "", "flat"},
		{"flat, but not round", fioJob("iodepth=8", fioFlow("read", 3400, 2350, 0.5)), "", "flat"},
		{"too quick for a disk", fioJob("iodepth=1", fioFlow("read", 700000, 1.2, 20)), "too short for a disk", ""},
		{
			"syncs", fioJob("iodepth=1", fioFlow("write", 90, 20, 20)+"  sync (msec): min=1, max=9, avg=10, stdev=1\n  issued rwts: total=0,900,0,900 short=0,0,0,0\n"),
			"85% of the time is idle time, waiting for journal commits", "",
		},
		{"a mixed job", fioJob("iodepth=1", fioFlow("read", 110, 20, 20)+fioFlow("write", 110, 20, 20)), "Throughput was 901 kB/s, for 10", ""},
		{"a queue", iostat("sda 1 4 1 0.01 1\nsdb 100 400 200 20 100\n"), "sdb was 100% busy, with 100 writes a second of 200 ms each and 20 in flight. Requests queue", "sda was"},
		{"a parallel device", iostat("nvme0n1 40000 160000 0.1 4 100\n"), "%util means little", "saturated"},
		{"one at a time", iostat("sdb 100 400 9.9 0.99 99\n"), "one at a time", "saturated"},
		{"since boot", vmstat, "mean since boot", ""},
		{"swapping", vmstat + "0 3 9 9 1 5 900 900 900 900 5 6 1 1 38 60 0\n", "short of memory", "only report"},
		{"a blocked task", "task:db state:D\n schedule+0x1/0x2\n jbd2_log_wait_commit+0x1/0x2\n", "It is waiting for journal commits and flushes (db)", ""},
		{"events", "dd 1 [000] 5.0: block:block_rq_issue: 8,0\n\tffffffff81000010 blk_mq_start_request ([kernel.kallsyms])\n", "events, which measure no time", "CPU time"},
	} {
		t.Run(c.name, func(t *testing.T) {
			report := explained(t, c.input)
			if text := told(report); !strings.Contains(text, c.says) || c.omits != "" && strings.Contains(text, c.omits) {
				t.Errorf("want %q and not %q in %q", c.says, c.omits, text)
			}
			if last := report.Findings[len(report.Findings)-1]; !strings.Contains(last.Try, "sudo lull ") {
				t.Errorf("the report ends with no command: %+v", last)
			}
		})
	}
}

func TestUnlikeResultsAreNotSummed(t *testing.T) {
	report := explained(t, "Before:\n"+dd("if=/dev/sda", 1.5)+"After:\n"+dd("if=/dev/sda", 6))
	importertest.Equal(t, 6.0, report.WallSeconds)
}

func TestChangesThatLookedSmallOrReversed(t *testing.T) {
	for _, c := range []struct{ name, base, next, says string }{
		{"a fall beyond scattered repeats", dd("if=/dev/sda", 0.2) + dd("if=/dev/sda", 0.6), dd("if=/dev/sda", 40), "Throughput fell 99%"},
		{"one within them", dd("if=/dev/sda", 0.2) + dd("if=/dev/sda", 0.6), dd("if=/dev/sda", 0.9), "scatter too much"},
		{"threads at once", "real 10\nuser 40\nsys 0\n", "real 15\nuser 20\nsys 0\n", "CPU time for the same work fell 50%"},
	} {
		diff, err := analyze.Compare(importertest.MustRead(t, c.base).Recording(), importertest.MustRead(t, c.next).Recording(), analyze.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if text := strings.Join(diff.Summary, " "); !strings.Contains(text, c.says) {
			t.Errorf("%s: want %q in %q", c.name, c.says, text)
		}
	}
}
