package findings

import (
	"cmp"
	"fmt"

	"lull/analyze/cause"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/threshold"
	"lull/internal/fact"
	"lull/internal/text/units"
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
		return []Finding{{ID: "served-from-cache", Text: "This test measures memory, not the disk."}}
	case cached && facts[fact.Unflushed] > 0:
		return []Finding{{ID: "unflushed", Text: "The writes were not flushed, so the rate may be that of the page cache and not the disk's."}}
	case cached && facts[fact.Reread] > 0:
		return []Finding{{ID: "served-from-cache", Text: "The data had just been read or written, so as far as it fits in memory, the rate is that of the page cache."}}
	case cached && facts[fact.LatencyMean] > 0 && facts[fact.LatencyMean] < memoryLatency && facts[fact.SyncMean] == 0:
		return []Finding{{
			ID: "served-from-cache", Figures: []Figure{{"latency", facts[fact.LatencyMean], inSeconds}},
			Text: fmt.Sprintf("A request took %s, which is too short for a disk: the rate is that of memory.", units.Seconds(facts[fact.LatencyMean])),
		}}
	case facts[fact.RandomSource] > 0 && s.GroupShare(cause.GroupIdle) < 0.5 && s.Throughput() > slowestRandom:
		return []Finding{{ID: "slow-source", Text: "The data came from the kernel's random generator, whose own speed may be the limit."}}
	}
	return nil
}

func slowDespiteCache(s *measure.Side) []Finding {
	if measure.Facts(s)[fact.Unflushed] == 0 || len(measuresMemory(s)) > 0 {
		return nil
	}
	return []Finding{{ID: "unflushed", Text: "The writes were not flushed, but they went far too slowly for the page cache. With a flush they would be no faster."}}
}

func syncLatency(s *measure.Side) []Finding {
	facts := measure.Facts(s)
	mean, rate, threads := facts[fact.SyncMean], facts[fact.SyncsPerSecond], max(facts[fact.Jobs], 1)
	if mean == 0 {
		return nil
	}
	text := "A sync takes " + units.Seconds(mean)
	if tail := facts[fact.SyncP99]; tail > 0 {
		text += " (p99 " + units.Seconds(tail) + ")"
	}
	text += fmt.Sprintf(", which allows one thread %s commits a second at most.", units.Number(1/mean))
	// pg_test_fsync's time of a sync is only the inverse of its rate.
	if share := rate * mean / threads; share > 0 && s.Can.CPUTime {
		text += fmt.Sprintf(" The job made %s a second, which is %s of its time.", units.Number(rate), units.Percent(min(share, 1)))
	}
	return []Finding{{ID: "sync-latency", Text: text, Figures: []Figure{{"mean", mean, inSeconds}, {"p99", facts[fact.SyncP99], inSeconds}, {"syncs", rate, perSecond}}}}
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
	var text string
	switch {
	case !serial:
		return nil
	case facts[fact.Synchronous] > 0 && block <= 16*smallRequest:
		text = "Each write of %s waits to be durable, so this measures latency, not bandwidth: %s a write, %s a second."
	case facts[fact.Direct] > 0 && block <= smallRequest:
		text = "Direct requests of %s go one at a time, so this measures latency, not bandwidth: %s each, %s a second."
	case block <= 2*sector:
		text = "Blocks of %s measure the cost of a call, not bandwidth: %s each, %s a second."
	default:
		return nil
	}
	return []Finding{{
		ID: "small-requests", Figures: []Figure{{"block", block, inBytes}, {"latency", each, inSeconds}, {"calls", calls, perSecond}},
		Text: fmt.Sprintf(text, units.Size(block), units.Seconds(each), units.Number(calls)),
	}}
}

func depthReached(s *measure.Side) []Finding {
	facts := measure.Facts(s)
	asked, reached, threads := facts[fact.Depth], facts[fact.DepthReached], max(facts[fact.Jobs], 1)
	text := fmt.Sprintf("By Little's law, %s of the %s requests asked for were in flight.", units.Number(reached), units.Number(asked))
	switch submitting := facts[fact.Submitting]; {
	case reached == 0:
		return nil
	case reached < threshold.Noticeable*threads && facts[fact.SyncMean] == 0 && s.GroupShare(cause.GroupIdle) > 0.5:
		text = fmt.Sprintf("fio's latencies cover only %s of the time. The rest passed between requests: in syncs, which fio before 3.5 does not time, or in pauses that the job asked for.", units.Percent(reached/threads))
	case asked <= threads:
		return nil
	case facts[fact.BufferedAIO] > 0:
		text = fmt.Sprintf("Without --direct=1, libaio does each request while it submits it. Each thread has one in flight, not %s, and the latency is mostly fio's own queue.", units.Number(asked/threads))
	case facts[fact.SerialEngine] > 0:
		text += " This I/O engine is synchronous, and ignores iodepth."
	case submitting > 1-threshold.Large && s.GroupShare(cause.GroupCPU) < 0.5:
		text = fmt.Sprintf("The job spent %s of its time blocked in submitting requests (slat), so the device may have seen fewer than %s at once. libaio blocks there without --direct=1, and when the device's queue is full.", units.Percent(submitting), units.Number(asked))
	case reached >= (1-threshold.Large)*asked:
		text += " The latency includes their wait behind one another."
	}
	return []Finding{{ID: "queue-depth", Text: text, Figures: []Figure{{"reached", reached, inCount}, {"asked", asked, inCount}}}}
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
				Text: fmt.Sprintf("The rate stays flat at %s %s. So round a figure looks like a cap, such as a cloud volume's, a cgroup's or the test's own.", units.Number(round), rate.unit),
			}}
		}
	}
	return nil
}
