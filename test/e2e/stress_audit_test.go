//go:build linux

package e2e

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/recording"
	"lull/test/lab/need"
)

// An audit holds a recording's totals, taken apart from the analysis, and its report.
type audit struct {
	testing.TB
	path   string
	run    *recording.Run
	report analyze.Report
	// watched lists the workload's threads, and moved what each read and wrote.
	watched  []recording.ThreadID
	moved    map[recording.ThreadID]recording.Activity
	requests uint64
	lost     map[string]uint64
}

// stress records with the ebpf tier. rest holds further flags, and the command.
func stress(t testing.TB, rest ...string) *audit {
	t.Helper()
	need.Root(t)
	output := newOutput(t)
	lull(t, append([]string{"run", "-q", "--tier", "ebpf", "-o", output}, rest...)...).want(0)
	return auditOf(t, output)
}

// auditOf also checks what must hold under any load: the ledger sums to the wall time.
func auditOf(t testing.TB, path string) *audit {
	t.Helper()
	a := &audit{TB: t, path: path, run: readRuns(t, path)[0], moved: map[recording.ThreadID]recording.Activity{}, lost: map[string]uint64{}}
	for id, thread := range a.run.Threads {
		if id > 0 && !thread.Outside {
			a.watched = append(a.watched, recording.ThreadID(id))
		}
	}
	for i := range a.run.Slices {
		a.add(&a.run.Slices[i])
	}
	if err := json.Unmarshal([]byte(lull(t, "report", "--json", path).want(0).stdout), &a.report); err != nil {
		t.Fatal(err)
	}
	var sum float64
	for _, entry := range a.report.Ledger {
		if sum += entry.Seconds; entry.Seconds < 0 {
			t.Errorf("the ledger has %+v", entry)
		}
	}
	if wall := a.run.End().Seconds(); math.Abs(sum-wall) > 0.005*wall {
		t.Errorf("the ledger sums to %v s of %v s", sum, wall)
	}
	t.Logf("%d threads in %v, with %.2f s of Lull's CPU; lost %v", len(a.watched), a.run.End().Round(time.Millisecond), a.report.Cost.RecorderSeconds, a.lost)
	return a
}

func (a *audit) add(slice *recording.Slice) {
	for _, activity := range slice.Activity {
		sum := a.moved[activity.Thread]
		sum.ReadBytes += activity.ReadBytes
		sum.WriteBytes += activity.WriteBytes
		sum.CPU += activity.CPU
		a.moved[activity.Thread] = sum
	}
	for _, requests := range slice.Requests {
		if requests.Issuer != 0 && !a.run.Threads[requests.Issuer].Outside {
			a.requests += uint64(requests.Count)
		}
	}
	for _, count := range slice.Counts {
		if series := a.run.Series[count.Series]; series.Name == recording.Lost {
			a.lost[series.Of] += count.Value
		}
	}
}

// threadsThat counts the workload's threads whose totals pass a test.
func (a *audit) threadsThat(did func(recording.Thread, recording.Activity) bool) (count int) {
	for _, id := range a.watched {
		if did(a.run.Threads[id], a.moved[id]) {
			count++
		}
	}
	return count
}

func (a *audit) share(of cause.Cause) float64 {
	if at := slices.IndexFunc(a.report.Ledger, func(entry analyze.Entry) bool { return entry.Cause == of }); at >= 0 {
		return a.report.Ledger[at].Share
	}
	return 0
}

// wantComplete checks that no thread and no stretch of time was lost.
func (a *audit) wantComplete() {
	a.Helper()
	if a.lost["threads"] > 0 || a.lost["intervals"] > 0 {
		a.Errorf("lost %v", a.lost)
	}
}

// wantShown checks that these kinds of loss were counted, and that the report owns up to them.
func (a *audit) wantShown(kinds ...string) {
	a.Helper()
	text := strings.Join(strings.Fields(lull(a, "report", a.path).want(0).stdout), " ")
	at := slices.IndexFunc(a.report.Findings, func(f analyze.Finding) bool { return f.ID == "lost-samples" })
	if at < 0 || !strings.Contains(text, a.report.Findings[at].Text) {
		a.Errorf("the report is silent about losing %v: %s", a.lost, text)
	}
	for _, kind := range kinds {
		if a.lost[kind] == 0 || a.report.Cost.Lost[kind] != float64(a.lost[kind]) {
			a.Errorf("lost %s: the recording counts %v, and the report %v", kind, a.lost, a.report.Cost.Lost)
		}
	}
}
