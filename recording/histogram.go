package recording

import (
	"math/bits"
	"time"
)

// A Bucket is a class of latencies. There are four to each power of two of nanoseconds,
// so one is 14 to 25% wide. The numbering is part of the file format.
type Bucket uint8

// lastBucket holds the longest time.Duration.
const lastBucket = 247

// BucketOf returns the bucket that holds a latency.
func BucketOf(latency time.Duration) Bucket {
	if latency < 4 {
		return Bucket(max(latency, 0))
	}
	power := bits.Len64(uint64(latency)) - 1
	return Bucket(4*(power-1) + int(latency>>(power-2)&3))
}

// Bounds returns the least and the greatest latency in the bucket.
func (b Bucket) Bounds() (least, greatest time.Duration) {
	if b = min(b, lastBucket); b < 4 {
		return time.Duration(b), time.Duration(b)
	}
	width := time.Duration(1) << (b/4 - 1)
	least = width * time.Duration(4+b%4)
	return least, least + (width - 1)
}

// A Histogram counts latencies, indexed by Bucket. Its zero value is empty.
// Counts are fractions where they were estimated from samples.
type Histogram []float64

// Add counts latencies in a bucket.
func (h *Histogram) Add(bucket Bucket, count float64) {
	if missing := int(bucket) + 1 - len(*h); missing > 0 {
		*h = append(*h, make([]float64, missing)...)
	}
	(*h)[bucket] += count
}

// Merge adds all of another histogram.
func (h *Histogram) Merge(other Histogram) {
	for bucket := len(other) - 1; bucket >= 0; bucket-- {
		h.Add(Bucket(bucket), other[bucket])
	}
}

// Count returns the number of latencies.
func (h Histogram) Count() (sum float64) {
	for _, count := range h {
		sum += count
	}
	return sum
}

// Quantile returns the latency that a share of all, from 0 to 1, lie below. It takes
// them to be spread evenly within a bucket. It is 0 for an empty histogram.
func (h Histogram) Quantile(share float64) (latency time.Duration) {
	rank := share * h.Count()
	for bucket, count := range h {
		if count == 0 {
			continue
		}
		least, greatest := Bucket(bucket).Bounds()
		if rank < count {
			return least + time.Duration(float64(greatest-least)*rank/count)
		}
		rank, latency = rank-count, greatest
	}
	return latency
}
