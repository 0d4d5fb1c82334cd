package compare

import (
	"math"

	"lull/analyze/internal/measure"
	"lull/analyze/internal/threshold"
	"lull/recording"
)

// onlyEbbed reports whether most of the fast side's requests are missing on the slow side, and the rest are as they were.
//
// The few that remain are most of the slow side's time, so two small things must not count as growth: chance in how
// many of them came, and a step into the next bucket. A server that had slowed enough to halve its rate shows far more.
func onlyEbbed(fast, slow *measure.Side) bool {
	if 2*slow.Throughput() > fast.Throughput() || slow.Open() > (1+threshold.Large)*fast.Open() {
		return false
	}
	open := func(s *measure.Side, bucket int) float64 {
		if bucket < 0 || bucket >= len(s.Served.Seconds) {
			return 0
		}
		return s.Served.Seconds[bucket] / s.Wall
	}
	var more, variance float64
	for bucket := max(len(slow.Served.Seconds), len(fast.Served.Seconds)); bucket >= 0; bucket-- {
		length, _ := recording.Bucket(bucket).Bounds()
		more += open(slow, bucket) - open(fast, bucket-1)
		variance += open(fast, bucket-1) * length.Seconds() * (1/fast.Wall + 1/slow.Wall) // as for random arrivals
		if more > threshold.Noticeable*slow.Open() && more > threshold.Sigmas*math.Sqrt(variance) {
			return false
		}
	}
	return true
}
