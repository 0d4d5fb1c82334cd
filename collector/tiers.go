//go:build linux

package collector

import (
	"lull/internal/tier"
	"lull/internal/tier/ebpf"
	"lull/internal/tier/proc"
	"lull/recording"
)

// sources holds the way to open each tier.
var sources = map[recording.Tier]func(tier.Config) (tier.Source, error){
	recording.TierEBPF: ebpf.Open,
	recording.TierProc: proc.Open,
}
