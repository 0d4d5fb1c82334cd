package benchmark_test

import (
	"testing"

	"lull/internal/fact"
	"lull/internal/importer/importertest"
)

const hdparmDisk = " Timing buffered disk reads: 300 MB in  3.00 seconds = 100.00 MB/sec\n"

const hdparmCache = " Timing cached reads:   8000 MB in  2.00 seconds = 4000.00 MB/sec\n"

var hdparmExamples = []importertest.Example{
	{
		Name: "both", Input: "/dev/sda:\n" + hdparmCache + hdparmDisk,
		Want: []string{"cached read: 4194304000 B/s", "disk read: 104857600 B/s"},
	},
	{
		Name: "two disks", Input: "/dev/sda:\n" + hdparmDisk + "\n/dev/sdb:\n" + hdparmDisk,
		Want: []string{"disk read (/dev/sda): 104857600 B/s", "disk read (/dev/sdb): 104857600 B/s"},
	},
	{
		Name: "slow and direct", Input: " Timing O_DIRECT disk reads:   2 MB in  4.00 seconds = 512.00 kB/sec\n",
		Want: []string{"disk read: 524288 B/s"},
	},
	{Name: "figures that disagree", Input: " Timing buffered disk reads: 300 MB in 3.00 seconds = 10.00 MB/sec\n", Failure: "is not 10.00 MB/sec"},
	{Name: "cut short", Input: " Timing buffered disk reads: 300 MB in\n", Failure: "cut short"},
}

func TestHdparm(t *testing.T) { importertest.CheckExamples(t, hdparmExamples) }
func FuzzHdparm(f *testing.F) { importertest.Fuzz(f, hdparmExamples) }

func TestHdparmCachedReadsAreOfMemory(t *testing.T) {
	importertest.HasFacts(t, hdparmCache, "cached read", map[string]float64{
		fact.InMemory: 1,
	})
	importertest.HasFacts(t, hdparmDisk, "disk read", map[string]float64{
		fact.InMemory: 0,
	})
}
