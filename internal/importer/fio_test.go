package importer

import (
	"fmt"
	"strings"
	"testing"
)

// fio3 is a job's text at 100 MiB/s, printed at a second of the clock.
func fio3(name string, pid, second, milliseconds int) string {
	return fmt.Sprintf(`%s: (groupid=0, jobs=1): err= 0: pid=%d: Mon Mar  3 10:00:%02d 2025
  read: IOPS=25.6k, BW=100MiB/s (105MB/s)(1000MiB/%dmsec)
    clat (usec): min=20, max=900, avg=38.50, stdev= 4.00
    clat percentiles (usec):
     | 50.00th=[   37], 99.00th=[   80]
  cpu          : usr=5.00%%, sys=20.00%%, ctx=256000, majf=0, minf=9
`, name, pid, second, milliseconds)
}

const fio3Summary = "\nRun status group 0 (all jobs):\n   READ: bw=100MiB/s (105MB/s), 100MiB/s-100MiB/s (105MB/s-105MB/s), io=1000MiB (1049MB), run=10000-10000msec\n"

func fio3JSON(printedMilliseconds, milliseconds int) string {
	return fmt.Sprintf(`{
  "fio version" : "fio-3.33",
  "timestamp_ms" : %d,
  "jobs" : [
    {
      "jobname" : "seq", "groupid" : 0, "error" : 0, "job options" : {"bs" : "4k"},
      "read" : {"bw_bytes" : 104857600, "bw" : 102400, "iops" : 25600.0, "runtime" : %d,
        "clat_ns" : {"mean" : %[1]d.0, "percentile" : {"99.000000" : 80000, "50.000000" : 37000}}},
      "write" : {"bw_bytes" : 0, "runtime" : 0, "clat_ns" : {"mean" : -nan}},
      "usr_cpu" : 5.0, "sys_cpu" : 20.0
    }
  ]
}
`, printedMilliseconds, milliseconds)
}

// terse is a line that reads at 100 MiB/s, with a number of fields for each direction.
func terse(start string, fields int) string {
	read := "1024000;102400;25600;10000" + strings.Repeat(";0", 8) + ";50.000000%=37" + strings.Repeat(";0", fields-13)
	if fields == terseOldFlow {
		read = "1024000;102400;10000" + strings.Repeat(";0", fields-3)
	}
	return start + ";seq;0;0;" + read + strings.Repeat(";0", fields) + ";5.000000%;20.000000%;9;0;9\n"
}

const (
	fromText  = "seq read: 105000000 B/s, 25% CPU"
	fromExact = "seq read: 104857600 B/s, 25% CPU"
)

var fioTextExamples = []example{
	{name: "3.x", input: "fio-3.33\n" + fio3("seq", 7, 10, 10000) + fio3Summary, want: []string{fromText}},
	{name: "summary alone", input: fio3Summary, want: []string{"fio read: 105000000 B/s"}},
	{name: "copies add up", input: fio3("seq", 7, 10, 10000) + fio3("seq", 8, 10, 10000), want: []string{"seq read: 210000000 B/s, 25% CPU"}, note: "their sum"},
	{name: "executions repeat", input: fio3("seq", 7, 10, 10000) + fio3Summary + strings.Replace(fio3("seq", 7, 21, 10001), "38.50", "38.61", 1), want: []string{fromText, fromText}},
	{name: "running totals do not", input: fio3("seq", 7, 5, 5000) + fio3Summary + fio3("seq", 7, 10, 10000) + fio3Summary, want: []string{fromText}},
	{name: "2.x", input: "  read : io=1000.0MB, bw=102400KB/s, iops=25600, runt= 10000msec\n", want: []string{"fio read: 104857600 B/s"}},
	{name: "2.x in bytes", input: "  write: io=7000KB, bw=716800 B/s, iops=175 , runt= 10000msec\n", want: []string{"fio write: 716800 B/s"}},
	{name: "1.x groups thousands", input: "  write: io=1,000MiB, bw=102,400KiB/s, iops=25,600, runt= 10000msec\n", want: []string{"fio write: 104857600 B/s"}},
	{name: "1.x calls kB KiB", input: "  read : io=10000KiB, bw=1024KiB/s, iops=250, runt= 10000msec\n", want: []string{"fio read: 1024000 B/s"}},
	{name: "1.x summary, wrapped", input: "  READ: io=150MB, aggrb=15,360KB/s, minb=15,728KB/s, maxb=15,728KB/s,\nmint=10000msec, maxt=10000msec\n", want: []string{"fio read: 15728640 B/s"}},
	{name: "wrapped", input: "  read : io=1000.0MB, bw=102400KB/s, iops=25600, runt=\n10000msec\n", want: []string{"fio read: 104857600 B/s"}},
	{
		name:  "lines with captions",
		input: "1 job read : io=10MB, bw=1024KB/s, iops=256, runt=10000msec\n2 jobs read : io=20MB, bw=2048KB/s, iops=512, runt=10000msec\n",
		want:  []string{"1 job read: 1048576 B/s", "2 jobs read: 2097152 B/s"},
	},
	{
		name:  "before and after",
		input: "Before:\nwrite: IOPS=10, BW=40.0KiB/s (41.0kB/s)(400KiB/10000msec)\nAfter:\nwrite: IOPS=20, BW=80.0KiB/s (81.9kB/s)(800KiB/10000msec)\n",
		want:  []string{"fio write (Before): 41000 B/s", "fio write (After): 81900 B/s"},
	},
	{name: "failed", input: strings.Replace(fio3("seq", 7, 10, 10000), "err= 0", "err=28", 1), want: []string{fromText}, note: "error 28"},
	{name: "cut short", input: "  read: IOPS=25.6k, BW=100MiB/s\n", failure: "in:1: this line of fio's is cut short"},
}

var fioJSONExamples = []example{
	{name: "3.x", input: "fio: a message\n" + fio3JSON(20000, 10000), want: []string{fromExact}},
	{name: "one line", input: strings.ReplaceAll(fio3JSON(20000, 10000), "\n", ""), want: []string{fromExact}},
	{name: "double spaced", input: strings.ReplaceAll(fio3JSON(20000, 10000), "\n", "\n\n"), want: []string{fromExact}},
	{name: "2.x with sorted keys", input: `{"disk_util": [], "fio version": "fio-2.1", "jobs": [{"jobname": "a", "write": {"bw": 100, "runtime": 500}}]}`, want: []string{"a write: 102400 B/s"}},
	{
		name: "a client's total",
		input: `{"fio version": "fio-3.7", "client_stats": [{"jobname": "a", "read": {"bw_bytes": 10, "runtime": 1000}},
			{"jobname": "a", "read": {"bw_bytes": 20, "runtime": 1000}}, {"jobname": "All clients", "read": {"bw_bytes": 30, "runtime": 1000}}]}`,
		want: []string{"All clients read: 30 B/s"},
	},
	{name: "executions repeat", input: fio3JSON(20000, 10000) + fio3JSON(30200, 10001), want: []string{fromExact, fromExact}},
	{name: "running totals do not", input: fio3JSON(15000, 5000) + fio3JSON(20010, 10000), want: []string{fromExact}},
	{name: "nor do three formats at once", input: terse("3;fio-3.33", terseFlow) + fio3JSON(20000, 10000) + fio3("seq", 7, 10, 10000) + fio3Summary, want: []string{fromExact}},
	{name: "cut short", input: fio3JSON(20000, 10000)[:200], failure: "fio's JSON is cut short"},
	{name: "damaged", input: strings.Replace(fio3JSON(20000, 10000), "102400,", "102400,,", 1), failure: "in:7: fio's JSON is damaged"},
	{name: "text for a number", input: strings.Replace(fio3JSON(20000, 10000), "20.0", `"n/a"`, 1), failure: "in:10: fio's JSON is damaged"},
	{name: "no jobs", input: `{"fio version": "fio-3.33", "jobs": []}`, failure: "in:1: fio's JSON lists no jobs"},
}

var fioTerseExamples = []example{
	{name: "2", input: terse("2", terseOldFlow), want: []string{fromExact}},
	{name: "3", input: terse("3;fio-2.2.10", terseFlow), want: []string{fromExact}},
	{name: "5", input: terse("5;fio-3.33", terseV5Flow), want: []string{fromExact}},
	{name: "wrapped", input: strings.Replace(terse("3;fio-3.33", terseFlow), "%=37;", "%=37;\n", 1), want: []string{fromExact}},
	{name: "copies or repeats", input: strings.Repeat(terse("3;fio-3.33", terseFlow), 2), want: []string{fromExact, fromExact}, warning: "in:2: job \"seq\" comes again"},
	{name: "cut short", input: terse("3;fio-3.33", terseFlow)[:90], failure: "in:1: this line of fio's terse version 3 is cut short"},
	{name: "unknown version", input: terse("6;fio-9.0", terseFlow), failure: "version 6 is unknown"},
}

func TestFioText(t *testing.T)  { checkExamples(t, fioTextExamples) }
func TestFioJSON(t *testing.T)  { checkExamples(t, fioJSONExamples) }
func TestFioTerse(t *testing.T) { checkExamples(t, fioTerseExamples) }

func TestFioLatencyIsInSeconds(t *testing.T) {
	for _, input := range []string{fio3("seq", 7, 10, 10000), fio3JSON(38500, 10000)} {
		phase := mustRead(t, input).Summary().Runs[0].Phases[0]
		equal(t, []LatencySummary{{50, 37e-6}, {99, 80e-6}}, phase.Latency)
		equal(t, map[string]float64{"iops": 25600, "clat_mean_seconds": 38.5e-6}, phase.Facts)
	}
}

func TestFioSettings(t *testing.T) {
	set := mustRead(t, "seq: (g=0): rw=read, bs=(R) 4096B-4096B, (W) 4096B-4096B, ioengine=libaio, iodepth=8\nfio-3.33\n"+fio3("seq", 7, 10, 10000))
	equal(t, map[string]string{"fio version": "fio-3.33", "rw": "read", "bs": "4096B", "ioengine": "libaio", "iodepth": "8"}, set.Summary().Runs[0].Settings)
}
