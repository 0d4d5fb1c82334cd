package detect

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/recording"
)

const step = 5 * time.Second

var epoch = time.Unix(1e9, 0)

// steps repeats a sample of so many megabytes a second, with a held share and a number of engaged threads.
func steps(count int, megabytes, held, engaged float64) []Sample {
	return slices.Repeat([]Sample{{Rate: megabytes * 1e6, Held: always(held), Engaged: engaged}}, count)
}

func always(held float64) func() float64 { return func() float64 { return held } }

// play returns the events of a run, and its episodes.
func play(wary bool, parts ...[]Sample) (string, []Episode) { return playJudged(wary, nil, parts...) }

// playJudged has the analysis give some verdicts in turn, and the last from then on. Each is an event.
func playJudged(wary bool, verdicts []string, parts ...[]Sample) (string, []Episode) {
	d := Detector{Rules: Rules{Drop: 0.3, Hold: 10 * time.Second, MinRate: 1e5, Wary: wary}}
	var events []string
	var episodes []Episode
	d.Compare = func(_, _ Span) string {
		verdict := verdicts[0]
		verdicts, events = verdicts[min(1, len(verdicts)-1):], append(events, verdict)
		return verdict
	}
	for i, s := range slices.Concat(parts...) {
		s.From = epoch.Add(time.Duration(i) * step)
		s.To = s.From.Add(step)
		if episode, outcome := d.Observe(s); episode != nil {
			events, episodes = append(events, "opened"), append(episodes, *episode)
		} else if outcome != "" {
			events = append(events, outcome)
		}
	}
	return strings.Join(events, " "), episodes
}

func TestEpisodes(t *testing.T) {
	busy, throttled, idle := steps(6, 100, 1, 1), steps(6, 10, 1, 1), steps(20, 0, 0, 0)
	exited := slices.Concat([]Sample{{Held: always(1), Finished: true}}, steps(6, 0, 1, 0))
	swinging := slices.Repeat(slices.Concat(steps(1, 100, 1, 1), steps(1, 40, 1, 1)), 4)
	for _, c := range []struct {
		name  string
		wary  bool
		parts [][]Sample
		want  string
	}{
		{"throttled", false, [][]Sample{busy, throttled, throttled}, "opened"},
		{"twice", false, [][]Sample{busy, throttled, busy, throttled}, "opened recovered opened"},
		{"wavering", false, [][]Sample{busy, throttled, busy[:1], throttled, steps(20, 75, 1, 1), throttled}, "opened"},
		{"throttled with pauses", false, [][]Sample{busy, throttled, idle[:6], throttled}, "opened"},
		{"throttled until it has finished", false, [][]Sample{busy, throttled, idle}, "opened idle"},
		{"for good", false, [][]Sample{busy, steps(1000, 10, 1, 1)}, "opened lasting"},
		{"stuck on a lock", false, [][]Sample{busy, steps(6, 0, 1, 0)}, "opened"},
		{"a paced reader is throttled", false, [][]Sample{steps(6, 10, 0.1, 0.1), steps(6, 2, 0.82, 0.82)}, "opened"},
		{"after a quiet time", false, [][]Sample{idle, busy[:3], throttled}, "opened"},
		{"its process exits, and a stranger of its name waits", true, [][]Sample{busy, exited}, ""},
		{"its process exits in an episode", true, [][]Sample{busy, throttled, exited}, "opened idle"},
		{"it moves nothing, though it is at work", false, [][]Sample{busy, steps(6, 0, 1, 1)}, "opened"},
		{"a swinging program falls far", true, [][]Sample{swinging, steps(6, 2, 1, 1)}, "opened"},

		{"a blip", false, [][]Sample{busy, throttled[:1], busy}, ""},
		{"a small fall", false, [][]Sample{busy, steps(20, 75, 1, 1)}, ""},
		{"no baseline yet", false, [][]Sample{busy[:1], throttled}, ""},
		{"fewer requests", false, [][]Sample{busy, steps(20, 10, 0.1, 0.1), idle}, ""},
		{"fewer requests beside steady chores", false, [][]Sample{steps(6, 100, 0.6, 0.6), steps(20, 5, 0.22, 0.22)}, ""},
		{"fewer requests, each colder", false, [][]Sample{busy, steps(20, 10, 0.3, 0.3)}, ""},
		{"fewer clients that never pause", false, [][]Sample{steps(6, 800, 1, 8), steps(20, 210, 1, 2)}, ""},
		{"a swinging program falls a little", true, [][]Sample{swinging, steps(6, 20, 1, 1)}, ""},
	} {
		if got, _ := play(c.wary, c.parts...); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestWindowsLeaveOutTheOnset(t *testing.T) {
	_, episodes := play(false, steps(1, 30, 1, 1), steps(4, 100, 1, 1), steps(1, 90, 1, 1), steps(1, 50, 1, 1), steps(3, 10, 1, 1))
	at := func(steps time.Duration) time.Time { return epoch.Add(steps * step) }
	if e := episodes[0]; len(episodes) != 1 || e.Began != at(6) || e.Good != (Span{at(1), at(5)}) || e.Bad != (Span{at(8), at(9)}) || e.Baseline.Rate != 90e6 || e.Latest.Rate != 10e6 {
		t.Errorf("got %+v", episodes)
	}
	// A dip, then the step in which the fall comes.
	_, episodes = play(false, steps(6, 100, 1, 1), steps(1, 65, 1, 1), steps(1, 34, 1, 1), steps(3, 6, 1, 1))
	if len(episodes) != 1 || episodes[0].Bad.From.Before(at(8)) || episodes[0].Latest.Rate != 6e6 {
		t.Errorf("got %+v", episodes)
	}
}

// serving repeats a step of a server, with a mean latency and a tail in milliseconds. Its threads seem idle throughout.
func serving(count int, rate, latency, tail, unanswered float64) []Sample {
	requests := Requests{Counted: true, Mean: latency / 1000, Tail: tail / 1000, Unanswered: unanswered}
	return slices.Repeat([]Sample{{Rate: rate, Unit: recording.UnitRequests, Requests: requests, Held: always(0)}}, count)
}

func TestAServerIsJudgedByTheVerdictAlone(t *testing.T) {
	busy, slow := serving(6, 1750, 4, 9, 0), serving(4, 700, 10, 20, 0)
	for _, c := range []struct {
		name           string
		parts          [][]Sample
		verdicts, want string
	}{
		{"clients wait for a lock", [][]Sample{busy, serving(4, 0, 0, 0, 8), busy}, "slower", "slower opened recovered"},
		{"each request is slower", [][]Sample{busy, slow}, "slower", "slower opened"},
		{"the tail grows", [][]Sample{busy, serving(4, 1750, 4.5, 60, 0), busy}, "slower", "slower opened recovered"},
		{"parked requests pile up", [][]Sample{busy, serving(4, 1750, 4, 9, 8)}, "slower", "slower opened"},
		{"it recovers with fewer clients", [][]Sample{busy, slow, serving(2, 200, 4, 9, 0)}, "slower", "slower opened recovered"},
		{"it recovers with only slow requests left", [][]Sample{busy, slow, serving(5, 5, 20, 20, 0)}, "slower same", "slower opened same recovered"},
		{"a doubt does not end it", [][]Sample{busy, slow, slow, slow}, "slower unclear", "slower opened unclear"},
		{"its clients give up", [][]Sample{busy, slow, serving(12, 0, 0, 0, 0)}, "slower", "slower opened idle"},

		{"cheap requests ebb for good", [][]Sample{busy, serving(100, 100, 12, 20, 0)}, "same", "same same"},
		{"it may be noise", [][]Sample{busy, slow[:3]}, "unclear", "unclear"},
		{"clients leave", [][]Sample{busy, serving(6, 200, 3, 9, 0), serving(6, 0, 0, 0, 0)}, "slower", ""},
		{"clients leave, and long polls stay", [][]Sample{serving(6, 1750, 4, 9, 50), serving(6, 0, 0, 0, 50)}, "slower", ""},
		{"a blip", [][]Sample{busy, slow[:1], busy}, "slower", ""},
		{"bytes are no baseline for requests", [][]Sample{steps(6, 100, 1, 1), busy}, "slower", ""},
	} {
		if got, _ := playJudged(false, strings.Fields(c.verdicts), c.parts...); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestADayOfNoiseRaisesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	day := steps(24*60*12, 0, 1, 1)
	for i := range day {
		day[i].Rate = 100e6 * (1 + 0.08*random.NormFloat64())
	}
	if got, _ := play(false, day); got != "" {
		t.Errorf("got %q", got)
	}
}

func TestHeldIsTheTimeAtWork(t *testing.T) {
	profile := []analyze.StackTime{{Cause: cause.Read, Seconds: 1, AtWork: true}, {Cause: cause.User, Seconds: 0.5, AtWork: true}, {Cause: cause.Sleep, Seconds: 0.5}}
	for want, requests := range map[float64]*analyze.Requests{0.75: nil, 0.375: {Role: "server", Open: 0.5}} {
		report := &analyze.Report{WallSeconds: 2, Profile: profile, Requests: requests}
		// A program that nobody called a steady service may turn to computing.
		if got, wary := HeldIn(report, false), HeldIn(report, true); got != want || wary != want*2/3 {
			t.Errorf("with %+v: %v, and %v if wary", requests, got, wary)
		}
	}
}
