//go:build linux

package top

import (
	"cmp"
	"slices"
	"strings"

	"lull/recording"
)

func machineOf(run *recording.Run, stretch []recording.Slice) Machine {
	counts, byName, byCPU := map[recording.Series]float64{}, map[string]float64{}, map[string]float64{}
	var cpuTime float64
	for i := range stretch {
		for _, count := range stretch[i].Counts {
			series, value := run.Series[count.Series], float64(count.Value)
			if counts[series] += value; strings.HasPrefix(series.Name, "cpu.") {
				byName[series.Name], byCPU[series.Of], cpuTime = byName[series.Name]+value, byCPU[series.Of]+value, cpuTime+value
			}
		}
	}
	count := func(name, of string) float64 { return counts[recording.Series{Name: name, Of: of}] }
	cpuTime = max(cpuTime, 1)
	m := Machine{
		CPUs: run.CPUs, User: byName[recording.CPUUser] / cpuTime, IOWait: byName[recording.CPUIOWait] / cpuTime, Steal: byName[recording.CPUSteal] / cpuTime,
		System:   (byName[recording.CPUSystem] + byName[recording.CPUIRQ] + byName[recording.CPUSoftIRQ]) / cpuTime,
		Pressure: map[string]float64{}, Disks: []Disk{},
	}
	for cpu, total := range byCPU {
		m.BusiestCPU = max(m.BusiestCPU, 1-(count(recording.CPUIdle, cpu)+count(recording.CPUIOWait, cpu))/total)
	}
	length := stretch[len(stretch)-1].End - stretch[0].Start
	nanoseconds, seconds := float64(length), length.Seconds()
	for _, series := range run.Series {
		switch of := series.Of; series.Name {
		case recording.PressureSome:
			m.Pressure[of] = min(1, counts[series]/nanoseconds)
		case recording.DiskTicks:
			// The kernel's own figure is rounded up to clock ticks.
			busy := min(1, cmp.Or(count(recording.DiskBusy, of), counts[series])/nanoseconds)
			if disk := (Disk{of, busy, count(recording.DiskReadBytes, of) / seconds, count(recording.DiskWriteBytes, of) / seconds}); disk != (Disk{Name: of}) {
				m.Disks = append(m.Disks, disk)
			}
		}
	}
	slices.SortStableFunc(m.Disks, func(a, b Disk) int { return cmp.Compare(b.Busy, a.Busy) })
	return m
}
