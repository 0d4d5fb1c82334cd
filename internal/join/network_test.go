package join

import (
	"testing"
	"time"

	"lull/recording"
)

func TestCallsThatNoWindowOfTheServerShowsAreTheNetworks(t *testing.T) {
	for windows, want := range map[int]bool{1: false, 4: true} {
		b := block{explained: 0.1}
		for n := range windows {
			seconds := map[bool]float64{true: 8, false: 1}[n == 0]
			call := &request{RequestSpan: &recording.RequestSpan{Queued: time.Millisecond, Latency: time.Second / 2}, slice: int32(n)}
			b.add(&block{called: seconds, variance: seconds * seconds, pieces: []piece{{call, seconds}}})
		}
		if delay, measured := b.delay(false); measured != want || want && delay < 450*time.Millisecond {
			t.Errorf("with calls in %d windows, the delay is %v, and measured is %v", windows, delay, measured)
		}
	}
}
