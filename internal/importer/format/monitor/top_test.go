package monitor_test

import (
	"testing"

	"lull/internal/fact"
	"lull/internal/importer/importertest"
)

const topScreen = `top - 10:00:01 up 3 days,  2 users,  load average: 8.10, 7.90, 5.00
Tasks: 200 total,   1 running, 199 sleeping,   0 stopped,   0 zombie
%Cpu(s):  1,0 us,  4,0 sy,  0,0 ni, 45,0 id, 50,0 wa,  0,0 hi,  0,0 si,  0,0 st
MiB Mem :   7900,0 total,    100,0 free,    800,0 used,   7000,0 buff/cache

  PID USER      PR  NI    VIRT    RES    SHR S  %CPU  %MEM     TIME+ COMMAND
  311 root      20   0       0      0      0 D   3,0   0,0   0:10.00 cp
  312 root      20   0       0      0      0 S   1,0   0,0   0:01.00 sshd
`

const topOld = "Cpu(s):  1.0%us,  4.0%sy,  0.0%ni, 65.0%id, 30.0%wa,  0.0%hi,  0.0%si,  0.0%st\n"

const topPerCPU = "%Cpu0  :  0.0 us,  0.0 sy,  0.0 ni,100.0 id,  0.0 wa,  0.0 hi,  0.0 si,  0.0 st\n%Cpu1  :  0.0 us, 20.0 sy,  0.0 ni,  0.0 id, 80.0 wa,  0.0 hi,  0.0 si,  0.0 st\n"

const topBusybox = "CPU:   2% usr   8% sys   0% nic  20% idle  70% io   0% irq   0% sirq\n"

var topExamples = []importertest.Example{
	{
		Name: "a screen", Input: topScreen,
		Want: []string{"CPUs: 1 s"},
	},
	{
		Name: "two screens", Input: topScreen + topScreen,
		Want: []string{"CPUs: 2 s"},
	},
	{
		Name: "old", Input: topOld,
		Want: []string{"CPUs: 1 s"},
	},
	{
		Name: "for each CPU", Input: topPerCPU,
		Want: []string{"CPUs: 1 s"},
	},
	{
		Name: "busybox", Input: topBusybox,
		Want: []string{"CPUs: 1 s"},
	},
}

func TestTop(t *testing.T) { importertest.CheckExamples(t, topExamples) }
func FuzzTop(f *testing.F) { importertest.Fuzz(f, topExamples) }

func TestTopFigures(t *testing.T) {
	importertest.HasFacts(t, topScreen, "CPUs", map[string]float64{
		fact.IOWait: 0.5, fact.CPUBusy: 0.05, fact.Blocked: 1,
	})
	importertest.HasFacts(t, topOld, "CPUs", map[string]float64{
		fact.IOWait: 0.3,
	})
	importertest.HasFacts(t, topPerCPU, "CPUs", map[string]float64{
		fact.IOWait: 0.4, fact.CPUBusy: 0.1,
	})
	importertest.HasFacts(t, topBusybox, "CPUs", map[string]float64{
		fact.IOWait: 0.7,
	})
}
