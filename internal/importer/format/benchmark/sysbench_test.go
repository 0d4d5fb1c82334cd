package benchmark_test

import (
	"strings"
	"testing"

	"lull/internal/fact"
	"lull/internal/importer/importertest"
)

const sysbenchRun = `sysbench 1.0.18 (using system LuaJIT 2.1.0)
Number of threads: 4
Extra file open flags: directio
Block size 4KiB
Doing random r/w test

File operations:
    reads/s:                      768.00
    writes/s:                     512.00
    fsyncs/s:                     50.00

Throughput:
    read, MiB/s:                  3.00
    written, MiB/s:               2.00

General statistics:
    total time:                          10.0000s
Latency (ms):
         avg:                                    3.00
`

var sysbenchExamples = []importertest.Example{
	{
		Name: "1.0", Input: sysbenchRun,
		Want: []string{"sysbench read: 3145728 B/s", "sysbench write: 2097152 B/s"},
	},
	{
		Name: "unlike threads", Input: sysbenchRun + strings.Replace(sysbenchRun, "threads: 4", "threads: 8", 1),
		Want: []string{"sysbench read (4 threads): 3145728 B/s", "sysbench write (4 threads): 2097152 B/s", "sysbench read (8 threads): 3145728 B/s", "sysbench write (8 threads): 2097152 B/s"},
	},
	{
		Name: "0.4", Input: "Read 0b  Written 1.5Gb  Total transferred 1.5Gb  (15.36Mb/sec)\n    total time:  100.0000s\n",
		Want: []string{"sysbench write: 16106127 B/s"},
	},
	{Name: "0.4's one line", Input: "Read 600Mb  Written 400Mb  Total transferred 1000Mb  (10Mb/sec)\n", Want: []string{"sysbench read: 6291456 B/s", "sysbench write: 4194304 B/s"}},
	{Name: "1.0's one line", Input: "written, MiB/s: 2.00\n", Want: []string{"sysbench write: 2097152 B/s"}},
	{
		Name: "1.1", Input: `  read:  IOPS=64.00 1.00 MiB/s (1.05 MB/s)
  write: IOPS=0.00 0.00 MiB/s (0.00 MB/s)
  fsync: IOPS=0.00
`,
		Want: []string{"sysbench read: 1048576 B/s"}, Note: "nominal second",
	},
	{Name: "another test", Input: `sysbench 1.0.20
CPU speed:
    events per second:  900.00
    total time: 10.0s
`, Failure: "found no output"},
}

func TestSysbench(t *testing.T) { importertest.CheckExamples(t, sysbenchExamples) }
func FuzzSysbench(f *testing.F) { importertest.Fuzz(f, sysbenchExamples) }

func TestSysbenchFigures(t *testing.T) {
	importertest.HasFacts(t, sysbenchRun, "sysbench write", map[string]float64{
		fact.IOPS: 512, fact.SyncsPerSecond: 50, fact.BlockBytes: 4096, fact.Direct: 1,
	})
}
