package benchmark_test

import (
	"testing"

	"lull/internal/importer/importertest"
)

const yabsHead = "Block Size | 4k            (IOPS) | 1m            (IOPS)\n  ------   | ---            ----  | ----           ----\n"

const yabsRead = "Read       | 800.00 KB/s    (200) | 1.00 GB/s     (976)\n"

const yabsRest = "Write      | 1.00 MB/s      (250) | 2.00 GB/s    (1.9k)\nTotal      | 1.80 MB/s      (450) | 3.00 GB/s    (2.9k)\n"

var yabsExamples = []importertest.Example{
	{
		Name: "a table", Input: yabsHead + yabsRead + yabsRest,
		Want: []string{"4k read: 819200 B/s", "4k write: 1024000 B/s", "1m read: 1024000000 B/s", "1m write: 2048000000 B/s"},
	},
	{Name: "no reads", Input: yabsHead + yabsRest, Failure: "needs both"},
	{Name: "no writes", Input: yabsHead + yabsRead, Failure: "cut short"},
	{Name: "a row cut short", Input: yabsHead + "Read | 800.00 KB/s (200) |\n", Failure: "1 rates for 2 block sizes"},
}

func TestYABS(t *testing.T) { importertest.CheckExamples(t, yabsExamples) }
func FuzzYABS(f *testing.F) { importertest.Fuzz(f, yabsExamples) }
