package recording

import (
	"math"
	"testing"
	"time"
)

func TestBucketsCoverEveryLatencyOnce(t *testing.T) {
	var next time.Duration
	for bucket := range Bucket(lastBucket + 1) {
		least, greatest := bucket.Bounds()
		if least != next || BucketOf(least) != bucket || BucketOf(greatest) != bucket {
			t.Fatalf("bucket %d is %d to %d, after %d", bucket, least, greatest, next-1)
		}
		next = greatest + 1
	}
	if BucketOf(math.MaxInt64) != lastBucket || BucketOf(-1) != 0 {
		t.Error("the extremes fall outside the buckets")
	}
}

func TestQuantiles(t *testing.T) {
	var low, all Histogram
	for i := range 1000 {
		low.Add(BucketOf(time.Duration(i+1)*time.Microsecond), 1)
	}
	all.Merge(low)
	all.Add(BucketOf(time.Second), 1)
	for share, want := range map[float64]time.Duration{0.5: 500 * time.Microsecond, 0.99: 991 * time.Microsecond, 1: time.Second} {
		if got := all.Quantile(share); BucketOf(got) != BucketOf(want) {
			t.Errorf("quantile %v is %v, want %v", share, got, want)
		}
	}
	if all.Count() != 1001 || Histogram(nil).Quantile(0.5) != 0 {
		t.Errorf("count %v", all.Count())
	}
}
