package analyze_test

import (
	"testing"
	"time"

	"lull/analyze"
	"lull/recording"
	"lull/test/scene"
)

func TestTheRequestsThatRemainMayDifferALittle(t *testing.T) {
	mix := func(cheap bool, every, length time.Duration) *scene.Scene {
		s := newTraffic()
		slow, fast := s.Thread("web"), s.Thread("web")
		for from := time.Duration(0); from < 4*time.Second; from += 2 * scene.MS {
			if from%every == 0 {
				s.request(slow, 0, 1, from, from, from+length)
				s.During(from, from+length, slow.Wait(scene.OnSleep, recording.WakeTimer))
			} else if cheap {
				s.request(fast, 0, 2, from, from, from+20*scene.US)
			}
		}
		return s.cut(4*time.Second, nil)
	}
	base := mix(true, 200*scene.MS, 20900*scene.US)
	for name, c := range map[string]struct {
		next *scene.Scene
		want string
	}{
		"a bucket longer": {mix(false, 200*scene.MS, 21100*scene.US), analyze.Same},
		"a few more":      {mix(false, 160*scene.MS, 20900*scene.US), analyze.Same},
		"fewer, and long": {mix(false, 400*scene.MS, 42*scene.MS), analyze.Slower},
	} {
		if diff := scene.Compare(t, base, c.next); diff.Verdict != c.want {
			t.Errorf("%s: %s: %s", name, diff.Verdict, diff.Summary)
		}
	}
}
