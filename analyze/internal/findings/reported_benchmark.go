package findings

import (
	"cmp"

	"lull/analyze/cause"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/threshold"
	"lull/internal/fact"
	"lull/recording"
)

const (
	// memoryLatency, in seconds, is shorter than a request to any device takes.
	memoryLatency = 5e-6
	// A write to the page cache takes no more than slowestCall seconds, and copies slowestCopy bytes a second or more.
	slowestCall, slowestCopy = 10e-6, 100e6
	slowestRandom            = 2e6 // bytes a second, from /dev/urandom
	pageSize                 = 4096
	sector                   = 512
	// flat is the spread of a rate that something paces. A device's own wanders by more.
	flat = 0.02
)

// couldBeCached reports whether a test ran as one in the page cache does: fast, or else always on a CPU.
func couldBeCached(s *measure.Side) bool {
	block := cmp.Or(measure.Facts(s)[fact.BlockBytes], pageSize)
	return block/s.Throughput() <= slowestCall+block/slowestCopy || s.GroupShare(cause.GroupCPU) > threshold.Full
}

// measuresMemory finds a rate that need not be the storage's.
func measuresMemory(s *measure.Side) []Finding {
	facts := measure.Facts(s)
	switch cached := couldBeCached(s); {
	case facts[fact.InMemory] > 0:
		return []Finding{{ID: "served-from-cache", Says: say("served-from-cache.memory")}}
	case cached && facts[fact.Unflushed] > 0:
		return []Finding{{ID: "unflushed", Says: say("unflushed.fast")}}
	case cached && facts[fact.Reread] > 0:
		return []Finding{{ID: "served-from-cache", Says: say("served-from-cache.reread")}}
	case cached && facts[fact.LatencyMean] > 0 && facts[fact.LatencyMean] < memoryLatency && facts[fact.SyncMean] == 0:
		return []Finding{{
			ID: "served-from-cache", Figures: []Figure{{"latency", facts[fact.LatencyMean], inSeconds}},
			Says: say("served-from-cache.latency"),
		}}
	case facts[fact.RandomSource] > 0 && s.GroupShare(cause.GroupIdle) < 0.5 && s.Throughput() > slowestRandom:
		return []Finding{{ID: "slow-source"}}
	}
	return nil
}

func slowDespiteCache(s *measure.Side) []Finding {
	if measure.Facts(s)[fact.Unflushed] == 0 || len(measuresMemory(s)) > 0 {
		return nil
	}
	return []Finding{{ID: "unflushed", Says: say("unflushed.slow")}}
}

func syncLatency(s *measure.Side) []Finding {
	facts := measure.Facts(s)
	mean, rate, threads := facts[fact.SyncMean], facts[fact.SyncsPerSecond], max(facts[fact.Jobs], 1)
	if mean == 0 {
		return nil
	}
	var tail, made Phrase
	if facts[fact.SyncP99] > 0 {
		tail = say("sync-latency.tail")
	}
	// pg_test_fsync's time of a sync is only the inverse of its rate.
	if share := rate * mean / threads; share > 0 && s.Can.CPUTime {
		made = say("sync-latency.made", "share", share)
	}
	says := say("sync-latency", "tail", tail, "most", 1/mean, "made", made)
	return []Finding{{ID: "sync-latency", Says: says, Figures: []Figure{{"mean", mean, inSeconds}, {"p99", facts[fact.SyncP99], inSeconds}, {"syncs", rate, perSecond}}}}
}

// measuresLatency finds a test whose rate is a block over the time of one call.
func measuresLatency(s *measure.Side) []Finding {
	facts := measure.Facts(s)
	block := facts[fact.BlockBytes]
	alone := max(facts[fact.Jobs], facts[fact.DepthReached]) <= oneInFlight
	if block == 0 || s.Work.Unit != recording.UnitBytes || facts[fact.SyncMean] > 0 || !alone || facts[fact.InMemory] > 0 {
		return nil
	}
	calls := s.Throughput() / block
	each := min(cmp.Or(facts[fact.LatencyMean], 1/calls), 1/calls)
	// A job that pauses between requests is not bound by them. dd prints no IOPS, and never pauses.
	serial := facts[fact.DepthReached] >= 1-threshold.Large || facts[fact.IOPS] == 0
	var says Phrase
	switch {
	case !serial:
		return nil
	case facts[fact.Synchronous] > 0 && block <= 16*smallRequest:
		says = say("small-requests.durable")
	case facts[fact.Direct] > 0 && block <= smallRequest:
		says = say("small-requests.direct")
	case block <= 2*sector:
		says = say("small-requests.tiny")
	default:
		return nil
	}
	return []Finding{{
		ID: "small-requests", Figures: []Figure{{"block", block, inBytes}, {"latency", each, inSeconds}, {"calls", calls, perSecond}},
		Says: says,
	}}
}

func depthReached(s *measure.Side) []Finding {
	facts := measure.Facts(s)
	asked, reached, threads := facts[fact.Depth], facts[fact.DepthReached], max(facts[fact.Jobs], 1)
	says := say("queue-depth.reached")
	switch submitting := facts[fact.Submitting]; {
	case reached == 0:
		return nil
	case reached < threshold.Noticeable*threads && facts[fact.SyncMean] == 0 && s.GroupShare(cause.GroupIdle) > 0.5:
		says = say("queue-depth.pauses", "share", reached/threads)
	case asked <= threads:
		return nil
	case facts[fact.BufferedAIO] > 0:
		says = say("queue-depth.buffered", "each", asked/threads)
	case facts[fact.SerialEngine] > 0:
		says = say("queue-depth.serial")
	case submitting > 1-threshold.Large && s.GroupShare(cause.GroupCPU) < 0.5:
		says = say("queue-depth.submitting", "share", submitting)
	case reached >= (1-threshold.Large)*asked:
		says = say("queue-depth.full")
	}
	return []Finding{{ID: "queue-depth", Says: says, Figures: []Figure{{"reached", reached, inCount}, {"asked", asked, inCount}}}}
}

// flatRate needs both signs: many rates are near a round figure by chance, and a disk may well stream evenly.
func flatRate(s *measure.Side) []Finding {
	facts := measure.Facts(s)
	spread := facts[fact.Spread]
	if spread == 0 || spread > flat || s.Work.Unit != recording.UnitBytes || len(measuresMemory(s)) > 0 {
		return nil
	}
	for _, rate := range []struct {
		value float64
		unit  string
	}{
		{cmp.Or(facts[fact.IOPS], facts[fact.DiskReads]+facts[fact.DiskWrites]), "requests a second"},
		{s.Throughput() / (1 << 20), "MiB/s"}, {s.Throughput() / 1e6, "MB/s"},
	} {
		if round, _ := measure.NearestRound(rate.value, flat/4); round >= 1 {
			return []Finding{{
				ID: "flat-rate", Figures: []Figure{{"spread", spread, inRatio}},
				Says: say("flat-rate", "round", round, "unit", rate.unit),
			}}
		}
	}
	return nil
}
