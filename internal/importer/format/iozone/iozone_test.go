package iozone_test

import (
	"testing"

	"lull/internal/importer/importertest"
)

const (
	iozoneHead = "              kB  reclen    write  rewrite    read    reread    read     write\n"
	inRecords  = " 1M/4K: "
)

var iozoneRandom = []string{
	"write" + inRecords + "1024000 B/s", "rewrite" + inRecords + "2048000 B/s",
	"random read" + inRecords + "5120000 B/s", "random write" + inRecords + "6144000 B/s",
}

var iozoneExamples = []importertest.Example{
	{Name: "blank columns", Input: iozoneHead + "            1024       4     1000     2000                       5000     6000\n", Want: iozoneRandom, Note: "rates, not times"},
	{Name: "placed by the command", Input: "Command line used: iozone -i 0 -i 2 -s 1m\n" + iozoneHead + "1024 4 1000 2000 5000 6000\n", Want: iozoneRandom},
	{Name: "wrapped", Input: iozoneHead + "1024 4 1000 2000 0 0\n5000 6000\n", Want: iozoneRandom},
	{
		Name: "spacing lost", Input: iozoneHead + "1024 4 1000 2000\n", Want: iozoneRandom[:2],
		Warning: "in:2: this iozone row has 2 figures for 6 columns",
	},
	{
		Name:  "figures that ran together",
		Input: "      KB  reclen   write rewrite\n    1024       41000000020000000\n",
		Want:  []string{"write" + inRecords + "10240000000 B/s", "rewrite" + inRecords + "20480000000 B/s"},
	},
	{Name: "operations", Input: "Output is in operations per second.\nkB reclen write\n1024 4 250\n", Want: []string{"write" + inRecords + "250 ops/s"}},
	{Name: "microseconds", Input: "Microseconds/op Mode. Output is in microseconds per operation.\nkB reclen write\n1024 4 250\n", Want: []string{"write" + inRecords + "4000 ops/s"}},
	{
		Name:  "Excel",
		Input: "\"Writer report\"\n        \"4\"  \"8\"\n\"1024\"   1000  0\n\n\"Random read report\"\n        \"4\"\n\"1024\"   5000\n",
		Want:  []string{iozoneRandom[0], iozoneRandom[2]},
	},
	{Name: "Excel after its table", Input: "kB reclen write\n1024 4 1000\n\n\"Writer report\"\n \"4\"\n\"1024\" 1000\n", Want: iozoneRandom[:1]},
	{
		Name: "throughput",
		Input: "\tEach process writes a 1024 kByte file in 4 kByte records\n\tChildren see throughput for  2 initial writers \t=  1000.00 kB/sec\n" +
			"\tParent sees throughput for  2 initial writers \t=   100.00 kB/sec\n\tCPU Utilization: Wall time 2.000 CPU time 1.000 CPU utilization 50.00 %\n" +
			"\"  Initial write \"    1000.00\n",
		Want: []string{"write" + inRecords + "1024000 B/s, 25% CPU"},
		Note: "hardly ran at the same time",
	},
	{Name: "throughput's report alone", Input: "\"  Initial write \"    1000.00\n\n\"        Re-read \"    2000.50\n", Want: []string{"write: 1024000 B/s", "reread: 2048512 B/s"}},
	{
		Name: "side by side", Input: "Children see throughput for 1 readers = 1000.00 kB/sec  900.00 kB/sec\n",
		Want: []string{"read: 1024000 B/s"}, Warning: "in:1: only the first of the rates",
	},
	{Name: "version 2", Input: "\t1500000 bytes/second for writing the file\n\t2500000 bytes/second for reading the file\n", Want: []string{"write: 1500000 B/s", "read: 2500000 B/s"}},
	{Name: "too many figures", Input: "kB reclen write\n1024 4 1000 2000\n", Failure: "in:2: the figures of this iozone row do not line up"},
	{Name: "too many in a report", Input: "\"Writer report\"\n \"4\"\n\"1024\" 1000 2000\n", Failure: "in:3: this row of iozone's report has 2 figures"},
}

func TestIozone(t *testing.T) { importertest.CheckExamples(t, iozoneExamples) }

func FuzzIozone(f *testing.F) { importertest.Fuzz(f, iozoneExamples) }
