package monitor_test

import (
	"fmt"
	"testing"

	"lull/internal/fact"
	"lull/internal/importer/importertest"
)

const banner = "Linux 5.15.0 (db) \t01/02/25 \t_x86_64_\t(8 CPU)\n\n"

const cpu = `avg-cpu:  %user   %nice %system %iowait  %steal   %idle
   2.00 0.00 3.00 20.00 0.00 75.00

`

const header = "Device r/s rkB/s r_await w/s wkB/s w_await aqu-sz %util\n"

const sinceBoot = `sda 1.00 9.00 1.00 1.00 9.00 1.00 0.01 1.00
sr0 0.00 0.00 0.00 0.00 0.00 0.00 0.00 0.00

`

const first = "sda 0.00 0.00 0.00 100.00 1000.00 10.00 1.00 90.00\n\n"

const second = "sda 0.00 0.00 0.00 300.00 3000.00 30.00 9.00 100.00\n\n"

const oldColumns = `Device: rrqm/s wrqm/s r/s w/s rsec/s wsec/s avgrq-sz avgqu-sz await svctm %util
vg0-a-very-long-name
   0,00 0,00 50,00 0,00 800,00 0,00 16,00 2,00 40,00 20,00 99,90
`

var iostatExamples = []importertest.Example{
	{
		Name: "since boot is left out", Input: threeReports,
		Want: []string{"sda: 2048000 B/s"}, Note: "since boot",
	},
	{
		Name: "a middle part keeps its first report", Input: header + first + header + second,
		Want: []string{"sda: 2048000 B/s"},
	},
	{
		Name: "-y prints none since boot", Input: "$ iostat -xy 1 2\n" + banner + header + first + header + second,
		Want: []string{"sda: 2048000 B/s"},
	},
	{
		Name: "-z omits an idle report", Input: "$ iostat -xz 1\n" + banner + header + sinceBoot + header + second + header,
		Want: []string{"sda: 1536000 B/s"},
	},
	{
		Name: "headers dropped by grep", Input: banner + header + sinceBoot + first + second,
		Want: []string{"sda: 2048000 B/s"},
	},
	{
		Name: "old columns, commas and a long name", Input: oldColumns,
		Want: []string{"vg0-a-very-long-name: 409600 B/s"},
	},
	{
		Name: "plain", Input: "Device tps MB_read/s MB_wrtn/s MB_read MB_wrtn\nvda 10.00 1.00 2.00 5 10\n",
		Want: []string{"vda: 3145728 B/s"},
	},
	{
		Name: "human", Input: `r/s rkB/s %rrqm Device
10.00 1.5M 0.0% vda

w/s wkB/s %wrqm Device
1.00 512.0k 0.0% vda
`,
		Want: []string{"vda: 2097152 B/s"},
	},
	{
		Name: "before and after", Input: "Before:\n" + header + first + "After:\n" + header + second,
		Want: []string{"sda (Before): 1024000 B/s", "sda (After): 3072000 B/s"},
	},
	{
		Name: "all idle", Input: cpu + header + "sda 0 0 0 0 0 0 0 0\n",
		Want: []string{"machine: 1 s"}, Note: "No device",
	},
	{
		Name: "a row cut short", Input: header + first + "sda 0.00 0.00 0.00 300.00 3000.00\n",
		Want: []string{"sda: 1024000 B/s"}, Warning: "line 4",
	},
}

func TestIostat(t *testing.T) { importertest.CheckExamples(t, iostatExamples) }
func FuzzIostat(f *testing.F) { importertest.Fuzz(f, iostatExamples) }

const threeReports = "$ iostat -x 5\n" + banner + cpu + header + sinceBoot + cpu + header + first + cpu + header + second

func TestIostatFigures(t *testing.T) {
	importertest.HasFacts(t, threeReports, "sda", map[string]float64{
		fact.DiskWriteWait: 0.025, fact.DiskReadWait: 0, fact.DiskBusy: 0.95, fact.DiskQueue: 5, fact.IOWait: 0.2, fact.Samples: 2, fact.SinceBoot: 0,
	})
	importertest.HasFacts(t, banner+header+sinceBoot, "sda", map[string]float64{
		fact.SinceBoot: 1, fact.DiskBusy: 0.01,
	})
	importertest.HasFacts(t, oldColumns, "vg0-a-very-long-name", map[string]float64{
		fact.DiskWait: 0.04, fact.DiskQueue: 2,
	})
}

func TestIostatLimitsItsDevices(t *testing.T) {
	input := []byte(header)
	for i := range 4097 {
		input = fmt.Appendf(input, "dm-%d 1 1 1 1 1 1 1 1\n", i)
	}
	importertest.Example{Failure: "more than 4096 devices"}.Check(t, string(input))
}
