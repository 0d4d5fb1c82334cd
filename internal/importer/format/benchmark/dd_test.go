package benchmark_test

import (
	"testing"

	"lull/internal/fact"
	"lull/internal/importer"
	"lull/internal/importer/importertest"
)

const (
	records   = "100+0 records in\n100+0 records out\n"
	hundredMB = records + "104857600 bytes (105 MB, 100 MiB) copied, 2.5 s, 41.9 MB/s\n"
)

func ddLine(name, line string) importertest.Example {
	return importertest.Example{Name: name, Input: line + "\n", Want: []string{"dd: 41943040 B/s"}}
}

var ddExamples = []importertest.Example{
	{Name: "GNU", Input: hundredMB, Want: []string{"dd 1 MiB: 41943040 B/s"}, Note: "no CPU time"},
	ddLine("old GNU", "104857600 bytes (105 MB) copied, 2.5 seconds, 41.9 MB/s"),
	ddLine("busybox", "104857600 bytes (100.0MB) copied, 2.500000 seconds, 40.0MB/s"),
	ddLine("BSD", "104857600 bytes transferred in 2.500000 secs (41943040 bytes/sec)"),
	ddLine("German", "104857600 Bytes (105 MB, 100 MiB) kopiert, 2,500 s, 41,9 MB/s"),
	ddLine("Russian", "104857600 байт (105 MB, 100 MiB) скопирован, 2,5 s, 41,9 MB/s"),
	ddLine("Japanese", "104857600 バイト (105 MB) コピーされました、 2.5 秒、 41.9 MB/秒"),
	ddLine("Chinese", "104857600字节（105 MB，100 MiB）已复制，2.5 s，41.9 MB/s"),
	ddLine("wrapped", "104857600 bytes (105 MB, 100 MiB) copied, 2.5 s,\n41.9 MB/s"),
	{Name: "exponent", Input: "512 bytes copied, 6.4e-05 s, 8.0 MB/s\n", Want: []string{"dd: 8000000 B/s"}},
	{Name: "no time", Input: "512 bytes (512 B) copied, 0 s, Infinity B/s\n", Want: []string{"dd: too fast to measure"}},
	{
		Name:  "progress",
		Input: "52428800 bytes (52 MB, 50 MiB) copied, 1 s, 52.4 MB/s\r104857600 bytes (105 MB, 100 MiB) copied, 2 s, 52.4 MB/s\n" + hundredMB,
		Want:  []string{"dd 1 MiB: 41943040 B/s"},
	},
	{
		Name:  "asked for progress",
		Input: "$ dd if=/dev/sda of=/dev/null bs=1M & pkill -USR1 dd\n10+0 records in\n10+0 records out\n10485760 bytes (10 MB) copied, 0.25 s, 41.9 MB/s\n" + hundredMB,
		Want:  []string{"raw read 1 MiB: 41943040 B/s"},
	},
	{
		Name:  "whole seconds are not progress",
		Input: "1000 bytes transferred in 4 secs (250 bytes/sec)\n1000 bytes transferred in 5 secs (200 bytes/sec)\n",
		Want:  []string{"dd: 250 B/s", "dd: 200 B/s"},
	},
	{
		Name:  "nor is a repeat that ends on the second",
		Input: "1000 bytes copied, 4.0001 s, 250 B/s\n1000 bytes copied, 5.0 s, 200 B/s\n",
		Want:  []string{"dd: 250 B/s", "dd: 200 B/s"},
	},
	{
		Name:  "named by its command",
		Input: "root@box:~# dd if=/dev/zero of=/mnt/a bs=1M count=100\n" + hundredMB + "[root@box ~]# dd if=/dev/sdb of=/dev/null bs=1M\n" + hundredMB,
		Want:  []string{"file write 1 MiB: 41943040 B/s", "raw read 1 MiB: 41943040 B/s"},
	},
	{
		Name:  "unlike flags are no repeats",
		Input: "$ dd if=/dev/zero of=a bs=1M oflag=direct\n" + hundredMB + "$ dd if=/dev/zero of=a bs=1M\n" + hundredMB,
		Want:  []string{"file write 1 MiB (direct): 41943040 B/s", "file write 1 MiB: 41943040 B/s"},
	},
	{
		Name:  "nor are results under unlike captions",
		Input: "Before:\n" + hundredMB + "With the patch:\n" + hundredMB,
		Want:  []string{"dd 1 MiB (Before): 41943040 B/s", "dd 1 MiB (With the patch): 41943040 B/s"},
	},
	{
		Name:  "captions on the line",
		Input: "ext4: " + importertest.PlainCopy + "xfs: " + importertest.PlainCopy,
		Want:  []string{"dd (ext4): 400000 B/s", "dd (xfs): 400000 B/s"},
	},
	{Name: "numbers of runs on the line", Input: "run 1: " + importertest.PlainCopy + "run 2: " + importertest.PlainCopy, Want: []string{"dd: 400000 B/s", "dd: 400000 B/s"}},
	{
		Name:  "with its time",
		Input: "$ time dd if=/dev/sda of=/dev/null bs=1M\n" + hundredMB + "\nreal\t0m2.510s\nuser\t0m0.100s\nsys\t0m0.400s\n",
		Want:  []string{"raw read 1 MiB: 41943040 B/s, 20% CPU"},
	},
	{
		Name:  "with a flush that only time saw",
		Input: "$ time sh -c 'dd if=/dev/zero of=a bs=1M count=100; sync'\n" + hundredMB + "real 10.00\nuser 0.00\nsys 1.00\n",
		Want:  []string{"file write 1 MiB: 10485760 B/s, 10% CPU"},
		Note:  "whole command",
	},
	{
		Name:  "with some other time",
		Input: hundredMB + "real 60.00\nuser 0.00\nsys 6.00\n",
		Want:  []string{"dd 1 MiB: 41943040 B/s", "time: 60 s, 10% CPU"},
		Note:  "kept apart",
	},
	{
		Name:  "records and time alone",
		Input: "# time dd if=/dev/hda of=/dev/null bs=64k count=100\n" + records + "real 0m2.000s\nuser 0m0.000s\nsys 0m0.500s\n",
		Want:  []string{"raw read 64 KiB: 3276800 B/s, 25% CPU"},
	},
	{Name: "cut short", Input: "\n104857600 bytes (105 MB) copied, 2.5\n", Failure: "in:2: dd's summary is cut short"},
	{Name: "figures that disagree", Input: "104857600 bytes (105 MB) copied, 25 s, 41.9 MB/s\n", Failure: "in:1: this line is like dd's, but"},
	{
		Name: "a mangled quotation beside a result", Input: "> 104857600 bytes (105 MB) copied,\n\n" + hundredMB,
		Want: []string{"dd 1 MiB: 41943040 B/s"}, Warning: "in:1: left out: dd's summary is cut short",
	},
	ddLine("bold in Markdown", "104857600 bytes (105 MB) copied, 2.5 s, **41.9 MB/s**"),
	ddLine("italic", "104857600 bytes (105 MB) copied, 2.5 s, *41.9 MB/s*"),
	ddLine("bold in HTML", "104857600 bytes (105 MB) copied, 2.5 s, <strong>41.9 MB/s</strong>"),
	ddLine("bold in a forum", "104857600 bytes (105 MB) copied, 2.5 s, [b]41.9[/b] MB/s"),
	{
		Name: "progress rounded up, run together", Input: "52428800 bytes (52 MB) copied, 1 s, 52.4 MB/s104857600 bytes (105 MB) copied, 3 s, 41.9 MB/s\n" + hundredMB,
		Want: []string{"dd 1 MiB: 41943040 B/s"},
	},
	{
		Name: "two on one command line", Input: "$ dd if=/dev/zero of=a bs=1M; dd if=a of=/dev/null bs=1M\n" + hundredMB + hundredMB,
		Want: []string{"file write 1 MiB: 41943040 B/s", "file read 1 MiB: 41943040 B/s"},
	},
	{
		Name: "a reread is no repeat", Input: "$ dd if=a of=/dev/null bs=1M\n" + hundredMB + "$ dd if=a of=/dev/null bs=1M\n" + records + "104857600 bytes copied, 0.1 s, 1.0 GB/s\n",
		Want: []string{"file read 1 MiB: 41943040 B/s", "file read 1 MiB (reread): 1048576000 B/s"},
	},
}

func TestDD(t *testing.T) { importertest.CheckExamples(t, ddExamples) }

func TestFilesCombineInAnyOrder(t *testing.T) {
	const timed, stack = "0.100u 0.400s 0:02.50 20.0% 0+0k 0+0io 0pf+0w\n", "dd;read 7\n"
	want := []string{"dd 1 MiB: 41943040 B/s, 20% CPU", "7 samples: read=7"}
	for _, set := range []*importer.Set{importertest.MustRead(t, hundredMB, timed, stack), importertest.MustRead(t, stack, timed, hundredMB)} {
		importertest.Equal(t, want, importertest.Describe(set.Summary()))
		importertest.Equal(t, 1, len(set.Recording().Runs))
	}
}

func FuzzDD(f *testing.F) { importertest.Fuzz(f, ddExamples) }

func TestDDFlags(t *testing.T) {
	importertest.HasFacts(t, "$ dd if=/dev/zero of=a bs=1M conv=sync\n"+hundredMB, "file write 1 MiB", map[string]float64{
		fact.Unflushed: 1, fact.Synchronous: 0,
	})
	importertest.HasFacts(t, "$ dd if=/dev/zero of=a bs=1M conv=notrunc,fsync\n"+hundredMB, "file write 1 MiB", map[string]float64{
		fact.Unflushed: 0,
	})
	importertest.HasFacts(t, "$ dd if=/dev/zero of=a bs=1M oflag=dsync\n"+hundredMB, "file write 1 MiB", map[string]float64{
		fact.Unflushed: 0, fact.Synchronous: 1,
	})
}
