package benchmark_test

import (
	"testing"

	"lull/internal/fact"
	"lull/internal/importer/importertest"
)

const pgOutput = `2 seconds per test

Compare file sync methods using one 8kB write:
        fdatasync                           250.000 ops/sec    4000 usecs/op
        fsync_writethrough                              n/a

Compare file sync methods using two 8kB writes:
        fdatasync                           200,000 ops/sec    5000 usecs/op

Compare open_sync with different write sizes:
         2 *  8kB open_sync writes           60.000 ops/sec   16667 usecs/op

Non-sync'ed 8kB writes:
        write                             90000.000 ops/sec      11 usecs/op
`

var pgtestfsyncExamples = []importertest.Example{
	{
		Name: "all sections", Input: pgOutput,
		Want: []string{"fdatasync, one 8kB write: 250 ops/s", "fdatasync, two 8kB writes: 200 ops/s", "2 * 8kB open_sync writes: 60 ops/s", "write: 90000 ops/s"},
	},
	{
		Name: "a row alone", Input: "open_datasync 100.000 ops/sec 10000 usecs/op\n",
		Want: []string{"open_datasync: 100 ops/s"}, Note: "default of 5 s",
	},
}

func TestPGTestFsync(t *testing.T) { importertest.CheckExamples(t, pgtestfsyncExamples) }
func FuzzPGTestFsync(f *testing.F) { importertest.Fuzz(f, pgtestfsyncExamples) }

func TestPGTestFsyncGivesTheTimeOfASync(t *testing.T) {
	importertest.HasFacts(t, pgOutput, "fdatasync, one 8kB write", map[string]float64{
		fact.SyncMean: 0.004, fact.SyncsPerSecond: 250,
	})
}
