package profiler_test

import (
	"testing"

	"lull/internal/importer/importertest"
)

const straceTable = `% time     seconds  usecs/call     calls    errors syscall
------ ----------- ----------- --------- --------- ----------------
 80.00    8.000000        8000      1000           fsync
 10.00    1.000000          50     20000         7 read
------ ----------- ----------- --------- --------- ----------------
100.00   10.000000                 21500         7 total
`

var straceExamples = []importertest.Example{
	{
		Name: "wall time", Input: "$ strace -f -cw ./db\n" + straceTable,
		Want: []string{"10 seconds: fsync=8/1000 read=1/20000 [unlisted]=1"}, Note: "wall time in system calls",
	},
	{Name: "no rows", Input: "% time seconds usecs/call calls errors syscall\n", Failure: "no rows"},
}

func TestStrace(t *testing.T) { importertest.CheckExamples(t, straceExamples) }
func FuzzStrace(f *testing.F) { importertest.Fuzz(f, straceExamples) }

func TestStraceGivesACauseOnlyToKnownTime(t *testing.T) {
	for command, want := range map[string]string{"$ strace -c -w db\n": "idle.sync", "$ strace -c db -w\n": "cpu.other", "": "unknown"} {
		run := importertest.MustRead(t, command+straceTable).Recording().Runs[0]
		importertest.Equal(t, ": fsync "+want+" 8s", importertest.Stacks(run)[0])
	}
}
