package flight

import (
	"crypto/rand"
	"testing"
	"time"

	"lull/recording"
)

var epoch = time.Now()

func at(seconds float64) time.Time { return epoch.Add(time.Duration(seconds * float64(time.Second))) }

// window has five slices from a second on, each of which reads as many bytes as its number, and so many threads with random names.
func window(first, threads int) *recording.Run {
	b := recording.NewBuilder(recording.Info{Tier: recording.TierEBPF, Started: epoch})
	reader := b.Thread(recording.Thread{PID: 1, TID: 1})
	for range threads {
		b.Thread(recording.Thread{Name: rand.Text(), Outside: true})
	}
	for n := first; n < first+5; n++ {
		b.Run.Slices = append(b.Run.Slices, recording.Slice{
			Start: time.Duration(n) * time.Second, End: time.Duration(n+1) * time.Second,
			Activity: []recording.Activity{{Thread: reader, ReadBytes: uint64(n)}},
		})
	}
	return b.Run
}

func add(t *testing.T, r *Recorder, target string, windows, threads int) {
	t.Helper()
	for i := range windows {
		if err := r.Add(target, window(5*i, threads)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestSuccessiveClipsCountEachSliceOnce(t *testing.T) {
	var r Recorder
	add(t, &r, "a", 4, 0)
	var next uint64
	for from := 0.0; from < 25; from += 3.3 {
		run, err := r.Clip("a", at(from), at(from+3.3), window(20, 0)).Run()
		if err != nil {
			t.Fatal(err)
		}
		if !run.Started.Equal(at(float64(next))) || len(run.Threads) != 2 {
			t.Errorf("from %v: started %v, threads %v", from, run.Started.Sub(epoch), run.Threads)
		}
		for _, slice := range run.Slices {
			if slice.Activity[0].ReadBytes != next {
				t.Fatalf("got slice %d, want %d", slice.Activity[0].ReadBytes, next)
			}
			next++
		}
	}
	if run, err := r.Clip("a", at(-9), at(-1), window(20, 0)).Run(); next != 25 || run != nil || err != nil {
		t.Errorf("%d slices; before the start: %v, %v", next, run, err)
	}
}

func TestTrimBoundsAgeAndBytesAndSparesTheSmall(t *testing.T) {
	var r Recorder
	add(t, &r, "quiet", 20, 0)
	add(t, &r, "churning", 20, 1000)
	taken, limit := r.Clip("churning", at(0), at(5), nil), r.Bytes()/4
	r.Trim(at(12), limit)
	if r.Bytes() > limit || !r.Since("quiet").Equal(at(10)) || r.Since("churning").Before(at(75)) {
		t.Errorf("%d bytes of %d; since %v and %v", r.Bytes(), limit, r.Since("quiet").Sub(epoch), r.Since("churning").Sub(epoch))
	}
	if run, err := taken.Run(); err != nil || len(run.Slices) != 5 {
		t.Errorf("an earlier clip was spoilt: %v", err)
	}
	r.Forget("churning")
	if r.Trim(at(1000), limit); r.Bytes() != 0 || len(r.tracks) != 0 {
		t.Errorf("%d bytes and %d tracks are left", r.Bytes(), len(r.tracks))
	}
}

func TestAClipShorterThanASliceHasTheSlicesThatItTouches(t *testing.T) {
	var r Recorder
	add(t, &r, "a", 1, 0)
	for _, c := range []struct {
		from, to float64
		want     int
	}{{1.1, 1.4, 1}, {4.6, 5.4, 2}, {1.4, 2.4, 1}} {
		if run, err := r.Clip("a", at(c.from), at(c.to), window(5, 0)).RunOrNearest(); err != nil || run == nil || len(run.Slices) != c.want {
			t.Errorf("%+v: got %v, %v", c, run, err)
		}
	}
}
