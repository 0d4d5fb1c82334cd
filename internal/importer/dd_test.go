package importer

import "testing"

const (
	records   = "100+0 records in\n100+0 records out\n"
	hundredMB = records + "104857600 bytes (105 MB, 100 MiB) copied, 2.5 s, 41.9 MB/s\n"
)

func ddLine(name, line string) example {
	return example{name: name, input: line + "\n", want: []string{"dd: 41943040 B/s"}}
}

var ddExamples = []example{
	{name: "GNU", input: hundredMB, want: []string{"dd 1 MiB: 41943040 B/s"}, note: "no CPU time"},
	ddLine("old GNU", "104857600 bytes (105 MB) copied, 2.5 seconds, 41.9 MB/s"),
	ddLine("busybox", "104857600 bytes (100.0MB) copied, 2.500000 seconds, 40.0MB/s"),
	ddLine("BSD", "104857600 bytes transferred in 2.500000 secs (41943040 bytes/sec)"),
	ddLine("German", "104857600 Bytes (105 MB, 100 MiB) kopiert, 2,500 s, 41,9 MB/s"),
	ddLine("Russian", "104857600 байт (105 MB, 100 MiB) скопирован, 2,5 s, 41,9 MB/s"),
	ddLine("Japanese", "104857600 バイト (105 MB) コピーされました、 2.5 秒、 41.9 MB/秒"),
	ddLine("Chinese", "104857600字节（105 MB，100 MiB）已复制，2.5 s，41.9 MB/s"),
	ddLine("wrapped", "104857600 bytes (105 MB, 100 MiB) copied, 2.5 s,\n41.9 MB/s"),
	{name: "exponent", input: "512 bytes copied, 6.4e-05 s, 8.0 MB/s\n", want: []string{"dd: 8000000 B/s"}},
	{name: "no time", input: "512 bytes (512 B) copied, 0 s, Infinity B/s\n", want: []string{"dd: too fast to measure"}},
	{
		name:  "progress",
		input: "52428800 bytes (52 MB, 50 MiB) copied, 1 s, 52.4 MB/s\r104857600 bytes (105 MB, 100 MiB) copied, 2 s, 52.4 MB/s\n" + hundredMB,
		want:  []string{"dd 1 MiB: 41943040 B/s"},
	},
	{
		name:  "asked for progress",
		input: "$ dd if=/dev/sda of=/dev/null bs=1M & pkill -USR1 dd\n10+0 records in\n10+0 records out\n10485760 bytes (10 MB) copied, 0.25 s, 41.9 MB/s\n" + hundredMB,
		want:  []string{"raw read 1 MiB: 41943040 B/s"},
	},
	{
		name:  "whole seconds are not progress",
		input: "1000 bytes transferred in 4 secs (250 bytes/sec)\n1000 bytes transferred in 5 secs (200 bytes/sec)\n",
		want:  []string{"dd: 250 B/s", "dd: 200 B/s"},
	},
	{
		name:  "nor is a repeat that ends on the second",
		input: "1000 bytes copied, 4.0001 s, 250 B/s\n1000 bytes copied, 5.0 s, 200 B/s\n",
		want:  []string{"dd: 250 B/s", "dd: 200 B/s"},
	},
	{
		name:  "named by its command",
		input: "root@box:~# dd if=/dev/zero of=/mnt/a bs=1M count=100\n" + hundredMB + "[root@box ~]# dd if=/dev/sdb of=/dev/null bs=1M\n" + hundredMB,
		want:  []string{"file write 1 MiB: 41943040 B/s", "raw read 1 MiB: 41943040 B/s"},
		note:  "page cache",
	},
	{
		name:  "unlike flags are no repeats",
		input: "$ dd if=/dev/zero of=a bs=1M oflag=direct\n" + hundredMB + "$ dd if=/dev/zero of=a bs=1M\n" + hundredMB,
		want:  []string{"file write 1 MiB (direct): 41943040 B/s", "file write 1 MiB: 41943040 B/s"},
	},
	{
		name:  "nor are results under unlike captions",
		input: "Before:\n" + hundredMB + "With the patch:\n" + hundredMB,
		want:  []string{"dd 1 MiB (Before): 41943040 B/s", "dd 1 MiB (With the patch): 41943040 B/s"},
	},
	{
		name:  "captions on the line",
		input: "ext4: " + plainCopy + "xfs: " + plainCopy,
		want:  []string{"dd (ext4): 400000 B/s", "dd (xfs): 400000 B/s"},
	},
	{name: "numbers of runs on the line", input: "run 1: " + plainCopy + "run 2: " + plainCopy, want: []string{"dd: 400000 B/s", "dd: 400000 B/s"}},
	{
		name:  "with its time",
		input: "$ time dd if=/dev/sda of=/dev/null bs=1M\n" + hundredMB + "\nreal\t0m2.510s\nuser\t0m0.100s\nsys\t0m0.400s\n",
		want:  []string{"raw read 1 MiB: 41943040 B/s, 20% CPU"},
	},
	{
		name:  "with a flush that only time saw",
		input: "$ time sh -c 'dd if=/dev/zero of=a bs=1M count=100; sync'\n" + hundredMB + "real 10.00\nuser 0.00\nsys 1.00\n",
		want:  []string{"file write 1 MiB: 10485760 B/s, 10% CPU"},
		note:  "whole command",
	},
	{
		name:  "with some other time",
		input: hundredMB + "real 60.00\nuser 0.00\nsys 6.00\n",
		want:  []string{"dd 1 MiB: 41943040 B/s", "time: 60 s, 10% CPU"},
		note:  "kept apart",
	},
	{
		name:  "records and time alone",
		input: "# time dd if=/dev/hda of=/dev/null bs=64k count=100\n" + records + "real 0m2.000s\nuser 0m0.000s\nsys 0m0.500s\n",
		want:  []string{"raw read 64 KiB: 3276800 B/s, 25% CPU"},
	},
	{name: "cut short", input: "\n104857600 bytes (105 MB) copied, 2.5\n", failure: "in:2: dd's summary is cut short"},
	{name: "figures that disagree", input: "104857600 bytes (105 MB) copied, 25 s, 41.9 MB/s\n", failure: "in:1: this line is like dd's, but"},
	{
		name: "a mangled quotation beside a result", input: "> 104857600 bytes (105 MB) copied,\n\n" + hundredMB,
		want: []string{"dd 1 MiB: 41943040 B/s"}, warning: "in:1: left out: dd's summary is cut short",
	},
}

func TestDD(t *testing.T) { checkExamples(t, ddExamples) }

func TestBlockSizes(t *testing.T) {
	for text, want := range map[string]float64{"512": 512, "4k": 4096, "1M": 1 << 20, "1MiB": 1 << 20, "1MB": 1e6, "2x80x18b": 0, "$BS": 0} {
		if got := ddBlockSize(text); got != want {
			t.Errorf("bs=%s is %g, want %g", text, got, want)
		}
	}
}

func TestFilesCombineInAnyOrder(t *testing.T) {
	const timed, stack = "0.100u 0.400s 0:02.50 20.0% 0+0k 0+0io 0pf+0w\n", "dd;read 7\n"
	want := []string{"dd 1 MiB: 41943040 B/s, 20% CPU", "7 samples: read=7"}
	for _, set := range []*Set{mustRead(t, hundredMB, timed, stack), mustRead(t, stack, timed, hundredMB)} {
		equal(t, want, describe(set.Summary()))
		equal(t, 1, len(set.Recording().Runs))
	}
}
