package benchmark_test

import (
	"testing"

	"lull/internal/importer/importertest"
)

func timed(name, input string) importertest.Example {
	return importertest.Example{Name: name, Input: input, Want: []string{"time: 80 s, 25% CPU"}}
}

const (
	gnuTime = "5.00user 15.00system 1:20.00elapsed 25%CPU (0avgtext+0avgdata 2000maxresident)k\n8inputs+16outputs (3major+70minor)pagefaults 0swaps\n"
	bsdTime = "       80.00 real         5.00 user        15.00 sys\n"
)

var timeExamples = []importertest.Example{
	timed("bash", "\nreal\t1m20.000s\nuser\t0m5.000s\nsys\t0m15.000s\n"),
	timed("bash with commas", "real\t1m20,000s\nuser\t0m5,000s\nsys\t0m15,000s\n"),
	timed("bash in French", "réel\t1m20,000s\nutilisateur\t0m5,000s\nsys\t0m15,000s\n"),
	timed("bash on one line", "real 1m20.000s user 0m5.000s sys 0m15.000s\n"),
	timed("double spaced", "real 80.00\n\nuser 5.00\n\nsys 15.00\n"),
	timed("busybox", "real\t1m 20.00s\nuser\t0m 5.00s\nsys\t0m 15.00s\n"),
	timed("mksh", "    1m20.00s real     0m05.00s user     0m15.00s system\n"),
	timed("AIX", "Real   80.00\nUser   5.00\nSystem 15.00\n"),
	timed("csh", "^C5.000u 15.000s 1:20.00 25.0%\t0+0k 7+1io 12pf+0w\n"),
	timed("GNU", gnuTime),
	timed("GNU wrapped", "5.00user 15.00system\n1:20.00elapsed 25%CPU\n"),
	timed("BSD", bsdTime),
	{Name: "zsh", Input: "tar cf 1.tar src  5,00s user 15,00s system 25% cpu 1:20,00 total\n", Want: []string{"tar cf 1.tar src: 80 s, 25% CPU"}},
	{Name: "hours", Input: "360.00user 0.00system 1:00:00elapsed 10%CPU\n", Want: []string{"time: 3600 s, 10% CPU"}},
	{
		Name: "GNU verbose",
		Input: "\tCommand being timed: \"cp a b\"\n\tUser time (seconds): 5.00\n\tSystem time (seconds): 15.00\n\tPercent of CPU this job got: 25%\n" +
			"\tElapsed (wall clock) time (h:mm:ss or m:ss): 1:20.00\n\tExit status: 0\n",
		Want: []string{"cp a b: 80 s, 25% CPU"},
	},
	{Name: "named by its command", Input: "% time cp a b\n" + bsdTime, Want: []string{"cp a b: 80 s, 25% CPU"}},
	{Name: "captions", Input: "old:" + bsdTime + "new:" + bsdTime, Want: []string{"time (old): 80 s, 25% CPU", "time (new): 80 s, 25% CPU"}},
	{Name: "failed", Input: "Command exited with non-zero status 3\n" + gnuTime, Want: []string{"time: 80 s, 25% CPU"}, Note: "failed with status 3"},
	{Name: "too fast", Input: "0.00user 0.00system 0:00.00elapsed ?%CPU\n", Want: []string{"time: too fast to measure"}},
	{Name: "elapsed alone", Input: "real 1m20.000s\n", Want: []string{"time: 80 s"}},
	{Name: "system time missing", Input: "real 80.0\nuser 5.0\n", Want: []string{"time: 80 s"}, Warning: "in:1: only one of the user and system times"},
	{Name: "no elapsed time", Input: "user 5.0\nsys 15.0\n", Failure: "in:1: these CPU times have no elapsed time"},
	{Name: "longer than a recording holds", Input: "real 99999999999.0\n", Failure: "out of range"},
	timed("names after the times", "80.00 elapsed 5.00 user 15.00 system 25% CPU\n"),
	timed("fish", `Executed in   80.00 secs    fish   external
   usr time  5.00 secs  9.00 micros  5.00 secs
   sys time  0.25 mins  1.00 millis  15.00 secs
`),
	timed("named fields", "sys=15.00 user=5.00 elapsed=80.00\n"),
	timed("named with colons", "Wall: 1:20.00, User: 5.00 s, System: 15.00 s\n"),
	timed("named on lines", `Elapsed time: 80 s
User time: 5 s
Kernel time: 15000 ms
`),
	{Name: "an elapsed time in a log", Input: "elapsed=80\n", Failure: "found no output"},
}

func TestTime(t *testing.T) { importertest.CheckExamples(t, timeExamples) }

func TestTimeFacts(t *testing.T) {
	facts := func(input string) map[string]float64 {
		return importertest.MustRead(t, input).Summary().Runs[0].Phases[0].Facts
	}
	importertest.Equal(t, map[string]float64{
		"elapsed_seconds": 80, "max_rss_bytes": 2048000, "block_inputs": 8, "block_outputs": 16, "major_faults": 3, "minor_faults": 70,
	}, facts(gnuTime))
	importertest.Equal(t, 1228800.0, facts(bsdTime + "   1228800  maximum resident set size\n")["max_rss_bytes"])
	importertest.Equal(t, 1228800.0, facts(bsdTime + "      1200  maximum resident set size\n")["max_rss_bytes"])
}

func FuzzTime(f *testing.F) { importertest.Fuzz(f, timeExamples) }
