package importer

import "testing"

const (
	iozoneHead = "              kB  reclen    write  rewrite    read    reread    read     write\n"
	inRecords  = " 1M/4K: "
)

var iozoneRandom = []string{
	"write" + inRecords + "1024000 B/s", "rewrite" + inRecords + "2048000 B/s",
	"random read" + inRecords + "5120000 B/s", "random write" + inRecords + "6144000 B/s",
}

var iozoneExamples = []example{
	{name: "blank columns", input: iozoneHead + "            1024       4     1000     2000                       5000     6000\n", want: iozoneRandom, note: "rates, not times"},
	{name: "placed by the command", input: "Command line used: iozone -i 0 -i 2 -s 1m\n" + iozoneHead + "1024 4 1000 2000 5000 6000\n", want: iozoneRandom},
	{name: "wrapped", input: iozoneHead + "1024 4 1000 2000 0 0\n5000 6000\n", want: iozoneRandom},
	{
		name: "spacing lost", input: iozoneHead + "1024 4 1000 2000\n", want: iozoneRandom[:2],
		warning: "in:2: this iozone row has 2 figures for 6 columns",
	},
	{
		name:  "figures that ran together",
		input: "      KB  reclen   write rewrite\n    1024       41000000020000000\n",
		want:  []string{"write" + inRecords + "10240000000 B/s", "rewrite" + inRecords + "20480000000 B/s"},
	},
	{name: "operations", input: "Output is in operations per second.\nkB reclen write\n1024 4 250\n", want: []string{"write" + inRecords + "250 ops/s"}},
	{name: "microseconds", input: "Microseconds/op Mode. Output is in microseconds per operation.\nkB reclen write\n1024 4 250\n", want: []string{"write" + inRecords + "4000 ops/s"}},
	{
		name:  "Excel",
		input: "\"Writer report\"\n        \"4\"  \"8\"\n\"1024\"   1000  0\n\n\"Random read report\"\n        \"4\"\n\"1024\"   5000\n",
		want:  []string{iozoneRandom[0], iozoneRandom[2]},
	},
	{name: "Excel after its table", input: "kB reclen write\n1024 4 1000\n\n\"Writer report\"\n \"4\"\n\"1024\" 1000\n", want: iozoneRandom[:1]},
	{
		name: "throughput",
		input: "\tEach process writes a 1024 kByte file in 4 kByte records\n\tChildren see throughput for  2 initial writers \t=  1000.00 kB/sec\n" +
			"\tParent sees throughput for  2 initial writers \t=   100.00 kB/sec\n\tCPU Utilization: Wall time 2.000 CPU time 1.000 CPU utilization 50.00 %\n" +
			"\"  Initial write \"    1000.00\n",
		want: []string{"write" + inRecords + "1024000 B/s, 25% CPU"},
		note: "hardly ran at the same time",
	},
	{name: "throughput's report alone", input: "\"  Initial write \"    1000.00\n\n\"        Re-read \"    2000.50\n", want: []string{"write: 1024000 B/s", "reread: 2048512 B/s"}},
	{
		name: "side by side", input: "Children see throughput for 1 readers = 1000.00 kB/sec  900.00 kB/sec\n",
		want: []string{"read: 1024000 B/s"}, warning: "in:1: only the first of the rates",
	},
	{name: "version 2", input: "\t1500000 bytes/second for writing the file\n\t2500000 bytes/second for reading the file\n", want: []string{"write: 1500000 B/s", "read: 2500000 B/s"}},
	{name: "too many figures", input: "kB reclen write\n1024 4 1000 2000\n", failure: "in:2: the figures of this iozone row do not line up"},
	{name: "too many in a report", input: "\"Writer report\"\n \"4\"\n\"1024\" 1000 2000\n", failure: "in:3: this row of iozone's report has 2 figures"},
}

func TestIozone(t *testing.T) { checkExamples(t, iozoneExamples) }
