package benchmark_test

import (
	"testing"

	"lull/internal/importer/importertest"
)

const rsyncFile = "a.img\n    104,857,600 100%   10.00MB/s    0:00:10 (xfr#1, to-chk=1/2)\n"

const rsyncNext = "b.img\n    104,857,600 100%    2.50MB/s    0:00:40 (xfr#2, to-chk=0/2)\n"

var rsyncExamples = []importertest.Example{
	{
		Name: "one file", Input: "  5,000 1% 90.00MB/s 0:00:01\r" + rsyncFile,
		Want: []string{"rsync: 10485760 B/s"},
	},
	{
		Name: "two files", Input: rsyncFile + rsyncNext,
		Want: []string{"rsync: 4194304 B/s"}, Note: "without the time between",
	},
	{
		Name: "two files and the totals", Input: rsyncFile + rsyncNext + "sent 1,000 bytes  received 0 bytes  10.00 bytes/sec\n",
		Want: []string{"rsync: 2097152 B/s"},
	},
	{
		Name: "two executions", Input: "To the NAS:\n" + rsyncFile + "To the stick:\n" + rsyncFile,
		Want: []string{"rsync (To the NAS): 10485760 B/s", "rsync (To the stick): 10485760 B/s"},
	},
	{
		Name: "progress2", Input: "  1.048.576  10%  9,00MB/s 0:00:00 (xfr#1, to-chk=1/2)\r 10.485.760 100%  2,00MB/s 0:00:05 (xfr#2, to-chk=0/2)\n",
		Want: []string{"rsync: 2097152 B/s"},
	},
	{
		Name: "human", Input: "  1.05G 100%  1.00MB/s 0:16:41 (xfer#1, to-check=0/1)\n",
		Want: []string{"rsync: 1048576 B/s"},
	},
	{
		Name: "unfinished", Input: "  2,097,152  3%  512.00kB/s 0:02:00\n",
		Want: []string{"rsync: 524288 B/s"}, Note: "had not finished",
	},
	{
		Name: "totals alone", Input: "sent 9.00M bytes  received 1.00M bytes  2.00M bytes/sec\n",
		Want: []string{"rsync: 2000000 B/s"}, Note: "sent and received",
	},
}

func TestRsync(t *testing.T) { importertest.CheckExamples(t, rsyncExamples) }
func FuzzRsync(f *testing.F) { importertest.Fuzz(f, rsyncExamples) }
