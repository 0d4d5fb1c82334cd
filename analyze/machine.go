package analyze

import (
	"strings"

	"lull/recording"
)

func (s *side) machine() *Machine {
	times := map[string]float64{}
	var all float64
	for series, value := range s.counts {
		if strings.HasPrefix(series.Name, "cpu.") {
			times[series.Name] += value
			all += value
		}
	}
	if all == 0 {
		return nil
	}
	m := &Machine{
		CPUs: s.run.CPUs, User: times[recording.CPUUser] / all, System: times[recording.CPUSystem] / all,
		Idle: times[recording.CPUIdle] / all, IOWait: times[recording.CPUIOWait] / all,
		IRQ: (times[recording.CPUIRQ] + times[recording.CPUSoftIRQ]) / all, Steal: times[recording.CPUSteal] / all,
		InterruptsPerSecond: s.sum(recording.Interrupts) / s.wall, SwitchesPerSecond: s.sum(recording.ContextSwitches) / s.wall,
	}
	sources := map[string]float64{}
	for series, value := range s.counts {
		if series.Name == recording.Interrupts && value > 0 {
			sources[series.Of[:max(0, strings.LastIndexByte(series.Of, '@'))]] += value / s.wall
		}
	}
	const most = 5
	for _, name := range ranked(sources, asString)[:min(most, len(sources))] {
		m.Interrupts = append(m.Interrupts, Rate{name, sources[name]})
	}
	return m
}
