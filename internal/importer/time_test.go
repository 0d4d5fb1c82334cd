package importer

import "testing"

func timed(name, input string) example {
	return example{name: name, input: input, want: []string{"time: 80 s, 25% CPU"}}
}

const (
	gnuTime = "5.00user 15.00system 1:20.00elapsed 25%CPU (0avgtext+0avgdata 2000maxresident)k\n8inputs+16outputs (3major+70minor)pagefaults 0swaps\n"
	bsdTime = "       80.00 real         5.00 user        15.00 sys\n"
)

var timeExamples = []example{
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
	{name: "zsh", input: "tar cf 1.tar src  5,00s user 15,00s system 25% cpu 1:20,00 total\n", want: []string{"tar cf 1.tar src: 80 s, 25% CPU"}},
	{name: "hours", input: "360.00user 0.00system 1:00:00elapsed 10%CPU\n", want: []string{"time: 3600 s, 10% CPU"}},
	{
		name: "GNU verbose",
		input: "\tCommand being timed: \"cp a b\"\n\tUser time (seconds): 5.00\n\tSystem time (seconds): 15.00\n\tPercent of CPU this job got: 25%\n" +
			"\tElapsed (wall clock) time (h:mm:ss or m:ss): 1:20.00\n\tExit status: 0\n",
		want: []string{"cp a b: 80 s, 25% CPU"},
	},
	{name: "named by its command", input: "% time cp a b\n" + bsdTime, want: []string{"cp a b: 80 s, 25% CPU"}},
	{name: "captions", input: "old:" + bsdTime + "new:" + bsdTime, want: []string{"time (old): 80 s, 25% CPU", "time (new): 80 s, 25% CPU"}},
	{name: "failed", input: "Command exited with non-zero status 3\n" + gnuTime, want: []string{"time: 80 s, 25% CPU"}, note: "failed with status 3"},
	{name: "too fast", input: "0.00user 0.00system 0:00.00elapsed ?%CPU\n", want: []string{"time: too fast to measure"}},
	{name: "elapsed alone", input: "real 1m20.000s\n", want: []string{"time: 80 s"}},
	{name: "system time missing", input: "real 80.0\nuser 5.0\n", want: []string{"time: 80 s"}, warning: "in:1: only one of the user and system times"},
	{name: "no elapsed time", input: "user 5.0\nsys 15.0\n", failure: "in:1: these CPU times have no elapsed time"},
	{name: "longer than a recording holds", input: "real 99999999999.0\n", failure: "out of range"},
}

func TestTime(t *testing.T) { checkExamples(t, timeExamples) }

func TestTimeFacts(t *testing.T) {
	facts := func(input string) map[string]float64 { return mustRead(t, input).Summary().Runs[0].Phases[0].Facts }
	equal(t, map[string]float64{
		"elapsed_seconds": 80, "max_rss_bytes": 2048000, "block_inputs": 8, "block_outputs": 16, "major_faults": 3, "minor_faults": 70,
	}, facts(gnuTime))
	equal(t, 1228800.0, facts(bsdTime + "   1228800  maximum resident set size\n")["max_rss_bytes"])
	equal(t, 1228800.0, facts(bsdTime + "      1200  maximum resident set size\n")["max_rss_bytes"])
}
