package workload

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestThreadsVisitEveryBlockOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count, threads := rapid.Int64Range(1, 3000).Draw(t, "count"), rapid.IntRange(1, 9).Draw(t, "threads")
		order, visits := newShuffle(count), make([]int, count)
		for thread := range threads {
			for from, to := share(count, thread, threads); from < to; from++ {
				visits[order.at(from)]++
			}
		}
		if slices.Min(visits) != 1 || slices.Max(visits) != 1 {
			t.Fatalf("visits: %v", visits)
		}
	})
}

func TestShuffleJumpsAbout(t *testing.T) {
	const count = 100_000
	order, distance := newShuffle(count), 0.0
	for i := range int64(count - 1) {
		distance += math.Abs(float64(order.at(i+1)-order.at(i))) / count
	}
	// Two random points on a line lie a third of it apart.
	if math.Abs(distance/count-1.0/3) > 0.01 {
		t.Errorf("the mean jump is %.3f of the file", distance/count)
	}
}

func TestPercentilesAreWithinOnePercent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Int64Min(0), 1, 200).Draw(t, "values")
		var halves [2]histogram
		for i, value := range values {
			halves[i%2].add(time.Duration(value))
		}
		halves[0].merge(&halves[1])
		slices.Sort(values)
		for _, percent := range []float64{50, 90, 99, 100} {
			want := float64(values[int(math.Ceil(percent*float64(len(values))/100))-1])
			if got := float64(halves[0].percentile(percent)); math.Abs(got-want) > want/100 {
				t.Fatalf("percentile %v is %v, want %v", percent, got, want)
			}
		}
	})
}

func TestValidateNamesTheFault(t *testing.T) {
	for want, options := range map[string]Options{
		"--sync":           {Sync: "always"},
		"--threads":        {Threads: -1},
		"--depth is":       {Depth: 1 << 20},
		"more than":        {Size: 4096, BlockSize: 8192},
		"--mmap":           {Mmap: true, Direct: true},
		"--cache warm":     {Direct: true, Cache: Warm},
		"needs --direct":   {Engine: EngineAIO},
		"one request":      {Engine: EngineSync, Depth: 2},
		"cannot be negati": {Duration: -1},
	} {
		if err := options.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", options, err, want)
		}
	}
}
