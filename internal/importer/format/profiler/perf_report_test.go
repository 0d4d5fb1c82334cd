package profiler_test

import (
	"strings"
	"testing"

	"lull/internal/importer/importertest"
)

const perfTopScreen = `Samples: 9K of event 'cycles', 4000 Hz, Event count (approx.): 5000 lost: 0/0
Overhead  Shared Object  Symbol
  75.00%  [kernel]  [k] osq_lock
  25,00%  libc.so.6  [.] 0x00000000000a1b2c
`

var perfReportExamples = []importertest.Example{
	{
		Name: "with children and graphs", Input: `# Samples: 8K of event 'cpu-clock:pppH'
# Event count (approx.): 2000
#
# Children      Self  Command  Shared Object      Symbol
# ........  ........  .......  .................  ......
    90.00%    10.00%  my app   [xfs]              [k] xfs_file_write
            |
            ---xfs_file_write
               |--80.00%--copy_page
    80.00%    80.00%  my app   [kernel.kallsyms]  [k] copy_page
`,
		Want: []string{"2000 nanoseconds: copy_page=1600 xfs_file_write=200 [unlisted]=200"},
	},
	{
		Name: "perf top", Input: perfTopScreen,
		Want: []string{"100 percentage points: osq_lock=75 [unknown]=25"},
	},
	{
		Name: "only its last screen counts", Input: strings.Replace(perfTopScreen, "osq_lock", "memset", 1) + perfTopScreen,
		Want: []string{"100 percentage points: osq_lock=75 [unknown]=25"},
	},
	{
		Name: "rows under captions", Input: `Old:
 60.00% dd [kernel] [k] a
New:
 30.00% dd [kernel] [k] a
`,
		Want: []string{"[Old] 100 percentage points: a=60 [unlisted]=40", "[New] 100 percentage points: [unlisted]=70 a=30"},
	},
}

func TestPerfReport(t *testing.T) { importertest.CheckExamples(t, perfReportExamples) }
func FuzzPerfReport(f *testing.F) { importertest.Fuzz(f, perfReportExamples) }
