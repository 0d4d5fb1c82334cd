package workload

import (
	"math"
	"math/bits"
	"time"
)

// precision is the bits kept after the leading one, which puts a bucket's middle within 0.8% of its values.
const precision = 6

// A histogram counts latencies without allocating.
type histogram struct {
	counts  [(64 - precision) << precision]uint64
	total   uint64
	longest time.Duration
}

func (h *histogram) add(latency time.Duration) {
	shift := max(0, bits.Len64(uint64(latency))-precision-1)
	h.counts[shift<<precision+int(latency>>shift)]++
	h.total++
	h.longest = max(h.longest, latency)
}

func (h *histogram) merge(other *histogram) {
	for i, count := range &other.counts {
		h.counts[i] += count
	}
	h.total += other.total
	h.longest = max(h.longest, other.longest)
}

// percentile returns the least latency that this percentage of all are within. That of 100 is exact.
func (h *histogram) percentile(percent float64) time.Duration {
	rank := uint64(math.Ceil(percent * float64(h.total) / 100))
	if rank >= h.total {
		return h.longest
	}
	bucket, seen := 0, h.counts[0]
	for seen < rank {
		bucket++
		seen += h.counts[bucket]
	}
	shift := max(0, bucket>>precision-1)
	low := time.Duration(bucket-shift<<precision) << shift
	return min(low+1<<shift/2, h.longest)
}
