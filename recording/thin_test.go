package recording

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestMergingKnowsEveryFieldOfASlice(t *testing.T) {
	known := strings.Fields(`Start End Unseen Times Samples Activity Requests Counts Ticks.First Ticks.Step Spans OutsideSamples
		RequestTotals RequestSpans Listeners Objects.Traced Objects.Calls Objects.System Objects.Latencies Objects.Readings`)
	var visit func(prefix string, of reflect.Type)
	visit = func(prefix string, of reflect.Type) {
		for field := range of.Fields() {
			if field.Type.Kind() == reflect.Struct {
				visit(prefix+field.Name+".", field.Type)
			} else if !slices.Contains(known, prefix+field.Name) {
				t.Errorf("%s is lost from history and from long recordings: give it a rule in Run.merge, and then list it here", prefix+field.Name)
			}
		}
	}
	visit("", reflect.TypeFor[Slice]())
}

// timeByName sums the threads' time by their name and state, with that of the waits which have no entry.
func timeByName(runs ...*Run) map[string][Sampling + 1]time.Duration {
	sums := map[string][Sampling + 1]time.Duration{}
	for _, run := range runs {
		for i := range run.Slices {
			for _, t := range run.timesWithOpenWaits(i) {
				sum := sums[run.Threads[t.Thread].Name]
				sum[t.State] += t.Duration
				sums[run.Threads[t.Thread].Name] = sum
			}
		}
	}
	return sums
}

func TestSegmentsAndThinnedRunsKeepAllTime(t *testing.T) {
	whole := decoded(t, hourOf(t, "busy.lull", 20*time.Second)).Runs[0]
	var segmenter Segmenter
	var segments, thinned []*Run
	for i, slice := range whole.Slices {
		if i%50 == 0 {
			segments = append(segments, segmenter.Begin(whole).Run)
		}
		segmenter.Add(slice)
	}
	for i, segment := range segments {
		segments[i] = decoded(t, encoded(t, segment)).Runs[0]
		thinned = append(thinned, decoded(t, encoded(t, segments[i].Thin(2*time.Second))).Runs[0])
		if len(thinned[i].Slices) > 2+int((segment.End()-segment.Start())/(2*time.Second)) {
			t.Errorf("%d slices of %d are left", len(thinned[i].Slices), len(segment.Slices))
		}
	}
	assertEqual(t, timeByName(whole), timeByName(segments...))
	assertEqual(t, timeByName(whole), timeByName(thinned...))
}

func TestBriefThreadsAreFoldedUnlessTheyHoldATick(t *testing.T) {
	b := NewBuilder(Info{Tier: TierEBPF})
	parent := b.Thread(Thread{Name: "sh"})
	slice := Slice{End: time.Second, Ticks: Ticks{Step: 8}}
	for i := range time.Duration(1000) {
		// Together they live for one and a half slices.
		id := b.Thread(Thread{Name: "true", PID: int(i) + 1, Start: i * 900 * time.Microsecond, End: (i*900 + 1500) * time.Microsecond})
		slice.Times = append(slice.Times, Time{Thread: id, Count: 1, Duration: 1500 * time.Microsecond})
		slice.Spans = append(slice.Spans, Span{Thread: id, From: -1, State: Blocked, Peer: parent, Via: ViaFork})
	}
	// One that is born and ends while the hooks are detached has only its counters.
	for range 500 {
		slice.Activity = append(slice.Activity, Activity{Thread: b.Thread(Thread{Name: "true", Start: time.Second, End: time.Second}), ReadBytes: 2})
	}
	slice.Spans = append(slice.Spans, Span{Thread: parent, To: 1, State: Blocked, Peer: 2})
	b.Run.Slices = []Slice{slice}
	thin := decoded(t, encoded(t, b.Run.Thin(time.Second))).Runs[0]
	assertEqual(t, timeByName(b.Run), timeByName(thin))
	if len(thin.Threads) != 5 || len(thin.Slices[0].Spans) != 2 || !slices.Contains(thin.Notes, NoteFolded) {
		t.Fatalf("%d threads and %d spans are left, with the notes %q", len(thin.Threads), len(thin.Slices[0].Spans), thin.Notes)
	}
	if activity := thin.Slices[0].Activity; len(activity) != 1 || activity[0].ReadBytes != 1000 {
		t.Errorf("the activity is %+v", activity)
	}
	for _, entry := range thin.Slices[0].Times {
		if thread := thin.Threads[entry.Thread]; thread.End-thread.Start != entry.Duration || thread.End > time.Second {
			t.Errorf("%+v has %v", thread, entry.Duration)
		}
	}
}

func TestThinningKeepsOnlyThePeersThatMatter(t *testing.T) {
	b := NewBuilder(Info{})
	slice := Slice{End: time.Minute, Times: []Time{{Thread: b.Thread(Thread{Name: "db"}), State: Queued, Peer: b.Thread(Thread{Name: "hog"}), Duration: time.Second}}}
	for range 2000 {
		slice.Times = append(slice.Times, Time{Thread: 1, State: Queued, Peer: b.Thread(Thread{}), Count: 1, Duration: time.Millisecond})
	}
	b.Run.Slices = []Slice{slice}
	assertEqual(t, []Time{slice.Times[0], {Thread: 1, State: Queued, Count: 2000, Duration: 2 * time.Second}}, b.Run.Thin(time.Minute).Slices[0].Times)
}

func TestAWaitReachesBackAcrossWindowsWhoseTimesCountFromElsewhere(t *testing.T) {
	var joiner Joiner
	for i, start := range []time.Duration{time.Hour, 0} {
		b := NewBuilder(Info{Started: time.Unix(1e9+int64(i), 0).Add(-start)})
		b.Run.Slices = []Slice{{Start: start, End: start + time.Second, Ticks: Ticks{start, 8}, Spans: []Span{{Thread: b.Thread(Thread{}), From: -100, To: 8}}}}
		joiner.Add(b.Run)
	}
	if joined := joiner.Run().Slices; joined[0].Spans[0].From != 0 || joined[1].Spans[0].From != -100 {
		t.Errorf("the spans are %+v and %+v", joined[0].Spans, joined[1].Spans)
	}
}
