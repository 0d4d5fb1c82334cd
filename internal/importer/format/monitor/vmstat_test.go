package monitor_test

import (
	"testing"

	"lull/internal/fact"
	"lull/internal/importer/importertest"
)

const vmstatHeader = "procs -----------memory---------- ---swap-- -----io---- -system-- ------cpu-----\n r  b   swpd   free   buff  cache   si   so    bi    bo   in   cs us sy id wa st\n"

const vmstatBoot = " 1  0 0 900 10 500 0 0 7 7 50 60 9 1 90 0 0\n"

const vmstatRow = " 0  2 0 900 10 500 4 6 3000 1000 50 60 2 3 55 40 0\n"

var vmstatExamples = []importertest.Example{
	{
		Name: "since boot is left out", Input: vmstatHeader + vmstatBoot + vmstatRow,
		Want: []string{"machine: 4096000 B/s"}, Note: "since boot",
	},
	{
		Name: "the header comes again", Input: vmstatHeader + vmstatBoot + vmstatRow + vmstatHeader + vmstatRow,
		Want: []string{"machine: 4096000 B/s"},
	},
	{
		Name: "with times", Input: "r b swpd free buff cache si so bi bo in cs us sy id wa st gu UTC\n1 0 0 9 1 5 0 0 1 1 5 6 9 1 90 0 0 0 2025-01-02 03:04:05\n",
		Want: []string{"machine: 2048 B/s"},
	},
	{
		Name: "later rows under a caption", Input: "Idle:\n" + vmstatHeader + vmstatBoot + vmstatBoot + "While copying:\n" + vmstatRow,
		Want: []string{"machine (Idle): 14336 B/s", "machine (While copying): 4096000 B/s"},
	},
}

func TestVmstat(t *testing.T) { importertest.CheckExamples(t, vmstatExamples) }
func FuzzVmstat(f *testing.F) { importertest.Fuzz(f, vmstatExamples) }

func TestVmstatFigures(t *testing.T) {
	importertest.HasFacts(t, vmstatHeader+vmstatBoot+vmstatRow, "machine", map[string]float64{
		fact.IOWait: 0.4, fact.CPUBusy: 0.05, fact.Blocked: 2, fact.SwapBytes: 10240, fact.Samples: 1,
	})
}
