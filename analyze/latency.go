package analyze

import "lull/recording"

// Latency sums up how long one kind of operation took, in seconds. The
// percentiles are right to within a [recording.Bucket].
type Latency struct {
	// Of is the kind of operation, such as "request", "read", "write" or "sync".
	Of      string  `json:"of"`
	Count   float64 `json:"count"`
	Median  float64 `json:"median"`
	P99     float64 `json:"p99"`
	Longest float64 `json:"longest"`
}

func latencyOf(kind string, h recording.Histogram) Latency {
	return Latency{Of: kind, Count: h.Count(), Median: h.Quantile(0.5).Seconds(), P99: h.Quantile(0.99).Seconds(), Longest: h.Quantile(1).Seconds()}
}
