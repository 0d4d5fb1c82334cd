package fio_test

import (
	"fmt"
	"strings"
	"testing"

	"lull/internal/fact"
	"lull/internal/importer"
	"lull/internal/importer/importertest"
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

// The number of fields for a direction.
const oldFields, v3Fields, v5Fields = 20, 41, 47

// terse is a line that reads at 100 MiB/s, with a number of fields for each direction.
func terse(start string, fields int) string {
	read := "1024000;102400;25600;10000" + strings.Repeat(";0", 8) + ";50.000000%=37" + strings.Repeat(";0", fields-13)
	if fields == oldFields {
		read = "1024000;102400;10000" + strings.Repeat(";0", fields-3)
	}
	return start + ";seq;0;0;" + read + strings.Repeat(";0", fields) + ";5.000000%;20.000000%;9;0;9\n"
}

const (
	fromText  = "seq read: 105000000 B/s, 25% CPU"
	fromExact = "seq read: 104857600 B/s, 25% CPU"
)

var fioTextExamples = []importertest.Example{
	{Name: "3.x", Input: "fio-3.33\n" + fio3("seq", 7, 10, 10000) + fio3Summary, Want: []string{fromText}},
	{Name: "summary alone", Input: fio3Summary, Want: []string{"fio read: 105000000 B/s"}},
	{Name: "copies add up", Input: fio3("seq", 7, 10, 10000) + fio3("seq", 8, 10, 10000), Want: []string{"seq read: 210000000 B/s, 25% CPU"}, Note: "their sum"},
	{Name: "executions repeat", Input: fio3("seq", 7, 10, 10000) + fio3Summary + strings.Replace(fio3("seq", 7, 21, 10001), "38.50", "38.61", 1), Want: []string{fromText, fromText}},
	{Name: "running totals do not", Input: fio3("seq", 7, 5, 5000) + fio3Summary + fio3("seq", 7, 10, 10000) + fio3Summary, Want: []string{fromText}},
	{Name: "2.x", Input: "  read : io=1000.0MB, bw=102400KB/s, iops=25600, runt= 10000msec\n", Want: []string{"fio read: 104857600 B/s"}},
	{Name: "2.x in bytes", Input: "  write: io=7000KB, bw=716800 B/s, iops=175 , runt= 10000msec\n", Want: []string{"fio write: 716800 B/s"}},
	{Name: "1.x groups thousands", Input: "  write: io=1,000MiB, bw=102,400KiB/s, iops=25,600, runt= 10000msec\n", Want: []string{"fio write: 104857600 B/s"}},
	{Name: "1.x calls kB KiB", Input: "  read : io=10000KiB, bw=1024KiB/s, iops=250, runt= 10000msec\n", Want: []string{"fio read: 1024000 B/s"}},
	{Name: "1.x summary, wrapped", Input: "  READ: io=150MB, aggrb=15,360KB/s, minb=15,728KB/s, maxb=15,728KB/s,\nmint=10000msec, maxt=10000msec\n", Want: []string{"fio read: 15728640 B/s"}},
	{Name: "wrapped", Input: "  read : io=1000.0MB, bw=102400KB/s, iops=25600, runt=\n10000msec\n", Want: []string{"fio read: 104857600 B/s"}},
	{
		Name:  "lines with captions",
		Input: "1 job read : io=10MB, bw=1024KB/s, iops=256, runt=10000msec\n2 jobs read : io=20MB, bw=2048KB/s, iops=512, runt=10000msec\n",
		Want:  []string{"1 job read: 1048576 B/s", "2 jobs read: 2097152 B/s"},
	},
	{
		Name:  "before and after",
		Input: "Before:\nwrite: IOPS=10, BW=40.0KiB/s (41.0kB/s)(400KiB/10000msec)\nAfter:\nwrite: IOPS=20, BW=80.0KiB/s (81.9kB/s)(800KiB/10000msec)\n",
		Want:  []string{"fio write (Before): 41000 B/s", "fio write (After): 81900 B/s"},
	},
	{Name: "failed", Input: strings.Replace(fio3("seq", 7, 10, 10000), "err= 0", "err=28", 1), Want: []string{fromText}, Note: "error 28"},
	{Name: "cut short", Input: "  read: IOPS=25.6k, BW=100MiB/s\n", Failure: "in:1: this line of fio's is cut short"},
}

var fioJSONExamples = []importertest.Example{
	{Name: "3.x", Input: "fio: a message\n" + fio3JSON(20000, 10000), Want: []string{fromExact}},
	{Name: "one line", Input: strings.ReplaceAll(fio3JSON(20000, 10000), "\n", ""), Want: []string{fromExact}},
	{Name: "double spaced", Input: strings.ReplaceAll(fio3JSON(20000, 10000), "\n", "\n\n"), Want: []string{fromExact}},
	{Name: "2.x with sorted keys", Input: `{"disk_util": [], "fio version": "fio-2.1", "jobs": [{"jobname": "a", "write": {"bw": 100, "runtime": 500}}]}`, Want: []string{"a write: 102400 B/s"}},
	{
		Name: "a client's total",
		Input: `{"fio version": "fio-3.7", "client_stats": [{"jobname": "a", "read": {"bw_bytes": 10, "runtime": 1000}},
			{"jobname": "a", "read": {"bw_bytes": 20, "runtime": 1000}}, {"jobname": "All clients", "read": {"bw_bytes": 30, "runtime": 1000}}]}`,
		Want: []string{"All clients read: 30 B/s"},
	},
	{Name: "executions repeat", Input: fio3JSON(20000, 10000) + fio3JSON(30200, 10001), Want: []string{fromExact, fromExact}},
	{Name: "running totals do not", Input: fio3JSON(15000, 5000) + fio3JSON(20010, 10000), Want: []string{fromExact}},
	{Name: "nor do three formats at once", Input: terse("3;fio-3.33", v3Fields) + fio3JSON(20000, 10000) + fio3("seq", 7, 10, 10000) + fio3Summary, Want: []string{fromExact}},
	{Name: "cut short", Input: fio3JSON(20000, 10000)[:200], Failure: "fio's JSON is cut short"},
	{Name: "damaged", Input: strings.Replace(fio3JSON(20000, 10000), "102400,", "102400,,", 1), Failure: "in:7: fio's JSON is damaged"},
	{Name: "text for a number", Input: strings.Replace(fio3JSON(20000, 10000), "20.0", `"n/a"`, 1), Failure: "in:10: fio's JSON is damaged"},
	{Name: "no jobs", Input: `{"fio version": "fio-3.33", "jobs": []}`, Failure: "in:1: fio's JSON lists no jobs"},
}

var fioTerseExamples = []importertest.Example{
	{Name: "2", Input: terse("2", oldFields), Want: []string{fromExact}},
	{Name: "3", Input: terse("3;fio-2.2.10", v3Fields), Want: []string{fromExact}},
	{Name: "5", Input: terse("5;fio-3.33", v5Fields), Want: []string{fromExact}},
	{Name: "wrapped", Input: strings.Replace(terse("3;fio-3.33", v3Fields), "%=37;", "%=37;\n", 1), Want: []string{fromExact}},
	{Name: "copies or repeats", Input: strings.Repeat(terse("3;fio-3.33", v3Fields), 2), Want: []string{fromExact, fromExact}, Warning: "in:2: job \"seq\" comes again"},
	{Name: "cut short", Input: terse("3;fio-3.33", v3Fields)[:90], Failure: "in:1: this line of fio's terse version 3 is cut short"},
	{Name: "unknown version", Input: terse("6;fio-9.0", v3Fields), Failure: "version 6 is unknown"},
	{
		Name: "unified", Input: terseOf([2]int{30, 5}),
		Want: []string{"j mixed: 30720 B/s, 0% CPU"},
	},
	{
		Name: "with their total", Input: terseOf([2]int{10, 5}, [2]int{10, 15}, [2]int{20, 10}),
		Want: []string{"j read: 10240 B/s, 0% CPU", "j write: 10240 B/s, 0% CPU"},
	},
	{
		Name: "trims as many as writes", Input: terseOf([2]int{}, [2]int{10, 15}, [2]int{10, 90}),
		Want: []string{"j write: 10240 B/s, 0% CPU", "j trim: 10240 B/s, 0% CPU"},
	},
}

// terseOf is a line of version 3 with a rate in KiB/s and a mean latency for each direction.
func terseOf(flows ...[2]int) string {
	line := "3;fio-3.33;j;0;0"
	for _, flow := range flows {
		line += fmt.Sprintf(";%d;%[1]d;%[1]d;1000;0;0;0;0;0;0;%d", flow[0], flow[1]) + strings.Repeat(";0", v3Fields-11)
	}
	return line + ";0%;0%;9;0;9\n"
}

func TestFioText(t *testing.T)  { importertest.CheckExamples(t, fioTextExamples) }
func TestFioJSON(t *testing.T)  { importertest.CheckExamples(t, fioJSONExamples) }
func TestFioTerse(t *testing.T) { importertest.CheckExamples(t, fioTerseExamples) }

func TestFioLatencyIsInSeconds(t *testing.T) {
	for _, input := range []string{fio3("seq", 7, 10, 10000), fio3JSON(38500, 10000)} {
		phase := importertest.MustRead(t, input).Summary().Runs[0].Phases[0]
		importertest.Equal(t, []importer.LatencySummary{{Percent: 50, Seconds: 37e-6}, {Percent: 99, Seconds: 80e-6}}, phase.Latency)
		delete(phase.Facts, fact.BlockBytes) // which only the JSON gives
		importertest.Equal(t, map[string]float64{"iops": 25600, "clat_mean_seconds": 38.5e-6, "lat_mean_seconds": 38.5e-6, "depth_reached": 0.9856}, phase.Facts)
	}
}

func TestFioSettings(t *testing.T) {
	set := importertest.MustRead(t, "seq: (g=0): rw=read, bs=(R) 4096B-4096B, (W) 4096B-4096B, ioengine=libaio, iodepth=8\nfio-3.33\n"+fio3("seq", 7, 10, 10000))
	importertest.Equal(t, map[string]string{"fio version": "fio-3.33", "rw": "read", "bs": "4096B", "ioengine": "libaio", "iodepth": "8"}, set.Summary().Runs[0].Settings)
}

func FuzzFioText(f *testing.F) { importertest.Fuzz(f, fioTextExamples) }

func FuzzFioJSON(f *testing.F) { importertest.Fuzz(f, fioJSONExamples) }

func FuzzFioTerse(f *testing.F) { importertest.Fuzz(f, fioTerseExamples) }
