package metrics

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"lull/analyze"
	"lull/internal/daemon/api"
	"lull/internal/live"
	"lull/recording"
)

func TestLabelsAreBounded(t *testing.T) {
	m := New(func() api.Status { return api.Status{Problem: "stalled"} })
	m.Configure([]string{"db", "old"}, []string{"nightly"})
	b, slice := recording.NewBuilder(recording.Info{}), recording.Slice{End: 5 * time.Second}
	for i := range 200 {
		b.Count(&slice, recording.Interrupts, fmt.Sprintf("nvme0q%d@%d", i, i%4), 1)
		b.Count(&slice, recording.Interrupts, fmt.Sprintf("\xffveth%dx@0", i), 1)
		m.Job(api.Job{State: api.Succeeded, Spec: api.JobSpec{Name: fmt.Sprint("once", i)}, Diff: &api.Verdict{}})
	}
	var roots []analyze.Root
	for i := range 32 {
		roots = append(roots, analyze.Root{Chain: []string{"db", fmt.Sprint("\xffhelper", i)}, Cause: "idle.lock", Share: 1.0 / 32})
	}
	b.Count(&slice, recording.Lost, "stacks", 7)
	b.Run.Slices = append(b.Run.Slices, slice)
	for _, target := range []string{api.Machine, "db", "old", "unknown"} {
		m.Step(target, &live.Load{Bytes: 9})
		m.Explained(target, 5, &analyze.Report{Ledger: []analyze.Entry{{Cause: "idle.read", Share: 1}}, Requests: &analyze.Requests{Role: "server", Open: 8}, Roots: roots})
	}
	m.Machine(b.Run)
	m.Job(api.Job{State: api.Succeeded, Spec: api.JobSpec{Name: "nightly"}, Diff: &api.Verdict{Verdict: analyze.Slower, ThroughputChange: -0.5}})
	m.Incident(api.Incident{Target: "db"})
	m.Incident(api.Incident{Target: "db", Outcome: api.Recovered})
	m.Follow("pod:shop/web/app", true)
	m.Follow("pod:shop/gone/app", true)
	m.Follow("pod:shop/gone/app", false)
	m.Configure([]string{"db"}, []string{"nightly"})
	m.Incident(api.Incident{Target: "old", Outcome: api.Interrupted})

	scrape := httptest.NewRecorder()
	m.Handler().ServeHTTP(scrape, httptest.NewRequest("GET", "/", nil))
	text := scrape.Body.String()
	for part, want := range map[string]int{
		`lull_ledger_seconds_total{cause="idle.read",target="db"} 5`: 1, `lull_work_bytes_total{target="db"} 9`: 1,
		`lull_interrupts_total{source="nvme0"} 200`: 1, "lull_interrupts_total{": maxSources + 1,
		`lull_incidents_total{target="db"} 1`: 1, `lull_open_incidents{target="db"} 0`: 1,
		`lull_job_throughput_change_ratio{name="nightly"} -0.5`: 1, `lull_jobs_total{state="succeeded"} 201`: 1,
		`lull_lost_events_total{kind="stacks"} 7`: 1, "lull_recorded_seconds_total 5": 1, "lull_recording 0": 1,
		`lull_request_seconds_total{cause="idle.lock",chain="other",target="db"} 20`: 1, `lull_request_seconds_total{cause="idle.lock"`: maxChains + 1,
		`lull_pod_info{container="app",namespace="shop",target="pod:shop/web/app",workload="web"} 1`: 1, "gone": 0,
		`"old"`: 0, `"unknown"`: 0, `"once`: 0,
	} {
		if got := strings.Count(text, part); got != want {
			t.Errorf("%s occurs %d times, want %d", part, got, want)
		}
	}
}
