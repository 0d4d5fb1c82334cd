package join

import (
	"sort"
	"time"

	"lull/recording"
)

// A share is the part of another machine's slice that lies in one of the joined run. It runs from from to to, which are from 0 to 1.
type share struct{ from, to float64 }

// of rounds so that the shares of an amount sum to it.
func of[N ~uint32 | ~uint64 | ~int64](s share, amount N) N {
	return N(s.to*float64(amount)+0.5) - N(s.from*float64(amount)+0.5)
}

// addSums shares each slice's totals among the joined slices that it overlaps. It keeps only the series that have a new ID.
func (c *copier) addSums(series map[recording.SeriesID]recording.SeriesID) {
	for n := range c.m.Slices {
		own := &c.m.Slices[n]
		start, end := own.Start+c.m.shift, own.End+c.m.shift
		part := func(at time.Duration) float64 { return float64(min(max(at, start), end)-start) / float64(end-start) }
		for i := sort.Search(len(c.Slices), func(i int) bool { return c.Slices[i].End > start }); i < len(c.Slices) && c.Slices[i].Start < end && start < end; i++ {
			slice := &c.Slices[i]
			c.addShare(slice, own, share{part(slice.Start), part(slice.End)}, series)
		}
	}
}

func (c *copier) addShare(slice, own *recording.Slice, s share, series map[recording.SeriesID]recording.SeriesID) {
	for _, samples := range [][]recording.Sample{own.Samples, own.OutsideSamples} {
		for _, sample := range samples {
			if count := of(s, sample.Count); count > 0 && c.kept[sample.Thread] {
				slice.OutsideSamples = append(slice.OutsideSamples, recording.Sample{Thread: c.threads.of(sample.Thread), Stack: c.stacks.of(sample.Stack), Count: count})
			}
		}
	}
	for _, t := range own.RequestTotals {
		if count := of(s, t.Count); count > 0 && c.kept[t.Thread] {
			t.Count, t.First, t.Latency = count, of(s, t.First), t.Latency/time.Duration(t.Count)*time.Duration(count)
			t.Thread, t.Server = c.threads.of(t.Thread), c.objects.of(t.Server)
			slice.RequestTotals = append(slice.RequestTotals, t)
		}
	}
	for _, l := range own.Listeners {
		if c.kept[l.Process] {
			l.Process, l.Server, l.Drops = c.threads.of(l.Process), c.objects.of(l.Server), of(s, l.Drops)
			slice.Listeners = append(slice.Listeners, l)
		}
	}
	for _, r := range own.Requests {
		if device, kept := series[r.Device]; kept && of(s, r.Count) > 0 {
			count, all := time.Duration(of(s, r.Count)), time.Duration(r.Count)
			r.Count, r.Bytes, r.Latency, r.Queued = uint32(count), r.Bytes/uint64(all)*uint64(count), r.Latency/all*count, r.Queued/all*count
			r.Device, r.Issuer = device, c.threads.of(r.Issuer)
			slice.Requests = append(slice.Requests, r)
		}
	}
	for _, count := range own.Counts {
		if id, kept := series[count.Series]; kept && of(s, count.Value) > 0 {
			slice.Counts = append(slice.Counts, recording.Count{Series: id, Value: of(s, count.Value)})
		}
	}
}
