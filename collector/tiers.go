//go:build linux

package collector

import (
	"lull/collector/internal/ebpf"
	"lull/collector/internal/perf"
	"lull/collector/internal/proc"
	"lull/collector/internal/tier"
	"lull/recording"
)

// sources holds the way to open each tier.
var sources = map[recording.Tier]func(tier.Config) (tier.Source, error){
	recording.TierEBPF: ebpf.Open,
	recording.TierPerf: perf.Open,
	recording.TierProc: proc.Open,
}

// TryTier opens a tier and closes it again. The error says why it cannot work here.
func TryTier(name recording.Tier) error {
	source, err := openSource(name, tier.Config{Builder: recording.NewBuilder(recording.Info{}), Clock: &tier.Clock{}, SampleRate: defaultSampleRate})
	if err != nil {
		return err
	}
	return source.Close()
}
