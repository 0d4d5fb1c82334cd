//go:build linux

package collector

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"lull/collector/internal/tier"
	"lull/recording"
)

// ranking lists the tiers, best first, each with what it adds to the next.
var ranking = []struct {
	name recording.Tier
	adds string
}{
	{recording.TierEBPF, "exact waits, who ended them, and block requests"},
	{recording.TierPerf, "the functions that use the CPU"},
	{recording.TierProc, ""},
}

func knownTier(name recording.Tier) bool {
	for _, rank := range ranking {
		if rank.name == name {
			return true
		}
	}
	return false
}

// openTier opens the wanted tier, or else the best that works, and starts a run for it.
func openTier(options Options, info recording.Info, clock *tier.Clock) (tier.Source, *recording.Builder, error) {
	info.Label, info.CPUs = options.Label, onlineCPUs()
	info.Host, _ = os.Hostname()
	if options.Work != nil {
		info.Work = new(*options.Work)
	}
	rate := options.sampleRate(info.CPUs)
	var missed string
	var failure error
	for _, rank := range ranking {
		if options.Tier != "" && options.Tier != rank.name {
			continue
		}
		info.Tier, info.SamplePeriod = rank.name, time.Second/time.Duration(rate)
		if rank.name == recording.TierProc {
			info.SamplePeriod = 0 // it takes no samples of the CPU
		}
		// Each attempt gets its own run, so that one that fails leaves nothing behind.
		builder := recording.NewBuilder(info)
		source, err := openSource(rank.name, tier.Config{Builder: builder, Clock: clock, SampleRate: rate, Budget: options.budget(), EveryCall: options.EveryCall, ReuseThreads: options.ReuseThreads})
		if err == nil {
			if missed != "" {
				builder.Note(fmt.Sprintf("The %s tier was used. %s", rank.name, missed))
			}
			return source, builder, nil
		}
		reason, _, _ := strings.Cut(err.Error(), "\n")
		missed = fmt.Sprintf("The %s tier would add %s, but cannot work here: %s.", rank.name, rank.adds, strings.TrimSuffix(reason, "."))
		failure = fmt.Errorf("the %s tier cannot work here: %w", rank.name, err)
	}
	return nil, nil, failure
}

func openSource(name recording.Tier, config tier.Config) (tier.Source, error) {
	open, built := sources[name]
	if !built {
		return nil, errors.New("this build lacks it")
	}
	if err := checkFiles(nil); err != nil {
		return nil, err
	}
	source, failure := open(config)
	err := checkFiles(failure)
	if err != nil && failure == nil {
		_ = source.Close()
	}
	return source, err
}

// onlineCPUs counts the machine's CPUs, of which Lull itself may be allowed only some.
func onlineCPUs() int {
	list, _ := os.ReadFile("/sys/devices/system/cpu/online")
	return max(countCPUs(string(list)), runtime.NumCPU())
}

// countCPUs counts a list such as "0-3,8".
func countCPUs(list string) (count int) {
	for span := range strings.SplitSeq(list, ",") {
		var first, last int
		switch n, _ := fmt.Sscanf(span, "%d-%d", &first, &last); n {
		case 1:
			count++
		case 2:
			count += last - first + 1
		}
	}
	return count
}
