//go:build linux

package daemon_test

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/internal/daemon/api"
	"lull/recording"
	"lull/test/daemontest"
)

func TestJobsAreComparedWithTheirBaseline(t *testing.T) {
	t.Parallel()
	d := daemontest.New(t, daemontest.Quick).Start()
	first := d.Finish("--name", "nap", "--work", "10ops", "--", "sleep", "0.05")
	second := d.Finish("--name", "nap", "--work", "10ops", "--", "sh", "-c", "sleep 1.5", secret)
	if first.Diff != nil || second.Baseline != first.Recording || second.Diff == nil || second.Diff.Verdict != analyze.Slower || second.Diff.Cause != cause.Sleep {
		t.Fatalf("first %+v\nsecond %+v\ndiff %+v", first, second, second.Diff)
	}
	wantText(t, d.Lull("wait", second.ID), "Throughput fell")
	wantText(t, d.Lull("compare", second.ID, first.ID), "Throughput rose")
	wantText(t, d.Lull("jobs"), second.ID+" nap", "succeeded slower")
	wantText(t, read(t, d, api.Prefix+"/diff?base="+first.Recording+"&new="+second.Recording), `"verdict": "slower"`)
	wantText(t, read(t, d, api.Prefix+"/recordings/"+second.Recording+"/report"), `"cause": "idle.sleep"`)
	if output, status := d.Try("compare", "--fail-if-slower", "10", second.ID); status != 1 {
		t.Errorf("the gate's status is %d:\n%s", status, output)
	}
	stored := parseProfile(t, read(t, d, api.Prefix+"/recordings/"+second.Recording+"/pprof")).String() +
		parseProfile(t, read(t, d, api.Prefix+"/diff/pprof?base="+first.Recording+"&new="+second.Recording)).String()
	if strings.Contains(stored+read(t, d, "/metrics")+d.Log(), secret) {
		t.Error("a command's argument has leaked")
	}

	refused(t, d, "is pinned", "remove", first.ID)
	d.Lull("pin", second.ID)
	d.Lull("remove", first.ID)
	if third := d.Finish("--name", "nap", "--", "true"); third.Baseline != second.Recording {
		t.Errorf("the baseline is %q, want %q", third.Baseline, second.Recording)
	}
	refused(t, d, "there is no recording", "fetch", first.ID)
}

func TestBenchJobIsFetched(t *testing.T) {
	t.Parallel()
	d := daemontest.New(t, daemontest.Quick).Start()
	job := d.Finish("--bench", "--", ".", "--size", "1MiB", "--phases", "write,read")
	d.Lull("fetch", job.ID, "-o", "bench.lull")
	rec, err := recording.ReadFile(d.Dir + "/bench.lull")
	must(t, err)
	if phases := rec.Runs[0].Phases; len(phases) != 2 || phases[1].Name != "read" || len(rec.Warnings) > 0 {
		t.Errorf("job %+v has the phases %+v and the warnings %q", job, phases, rec.Warnings)
	}
}

func TestJobsRunOneAtATimeAndCanBeStopped(t *testing.T) {
	t.Parallel()
	d := daemontest.New(t, daemontest.Quick).Start()
	running, queued := d.Lull("submit", "sleep", "1000"), d.Lull("submit", "touch", "ran")
	awaitJob(d, running, api.Running)
	d.Lull("cancel", queued)
	d.Lull("cancel", running)
	refused(t, d, "has ended already: cancelled", "cancel", running)
	if _, err := os.Stat(d.Dir + "/ran"); err == nil {
		t.Error("a job ran beside another, or after it was cancelled")
	}

	if job := d.Finish("--timeout", "100ms", "sleep", "1000"); job.State != api.TimedOut {
		t.Errorf("%+v", job)
	}
	if job := d.Finish("no-such-program"); job.State != api.Failed || !strings.Contains(job.Error, "not found") {
		t.Errorf("%+v", job)
	}
	output, status := d.Try("submit", "--name", "bad", "--wait", "sh", "-c", `seq 100000; printf '\033[2Jlast\n'; exit 3`)
	if wantText(t, output, "100000", "last", "exited with status 3"); status != 1 || len(output) > 4000 || strings.Contains(output, "\x1b") {
		t.Errorf("status %d, output %q", status, output)
	}
	for _, r := range daemontest.Get[[]api.Recording](d, "recordings") {
		if r.Pinned {
			t.Errorf("a failed run became a baseline: %+v", r)
		}
	}
	refused(t, d, "needs either a command", "submit")
	refused(t, d, `no user "no-such-user"`, "submit", "--user", "no-such-user", "true")
	refused(t, d, "is not a name", "submit", "--name", "../up", "true")
}

func TestScheduleOutlivesARestart(t *testing.T) {
	t.Parallel()
	d := daemontest.New(t, daemontest.Quick+`jobs: [{name: daily, every: 1d, command: ["true"]}, {name: often, every: 1s, command: ["false"]}]`)
	runs := func(name string) (n int) {
		for _, job := range daemontest.Get[[]api.Job](d, "jobs") {
			if job.Spec.Name == name && job.Done() {
				n++
			}
		}
		return n
	}
	d.Start().Await("two runs", func() bool { return runs("often") >= 2 })
	wantText(t, read(t, d, "/metrics"), `lull_job_failed{name="often"} 1`, `lull_job_failed{name="daily"} 0`)
	d.Stop(syscall.SIGTERM)
	d.Start().Await("a further run", func() bool { return runs("often") >= 4 })
	if n := runs("daily"); n != 1 {
		t.Errorf("the daily job ran %d times", n)
	}
}

func TestEndOfTheDaemonInterruptsOnlyTheRunningJob(t *testing.T) {
	t.Parallel()
	d := daemontest.New(t, daemontest.Quick).Start()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		saved, pidFile := d.Lull("save"), d.Dir+"/pid"+strconv.Itoa(int(signal))
		running := d.Lull("submit", "sh", "-c", `echo $$ >"$0"; exec sleep 1000`, pidFile)
		first, second := d.Lull("submit", "true"), d.Lull("submit", "true")
		var pid []byte
		d.Await("the job to start", func() bool { pid, _ = os.ReadFile(pidFile); return len(pid) > 0 })
		if status := d.Stop(signal); signal == syscall.SIGTERM && status != 0 {
			t.Errorf("status %d after SIGTERM", status)
		}

		d.Start().Await("the job's process to end", func() bool {
			stat, err := os.ReadFile("/proc/" + strings.TrimSpace(string(pid)) + "/stat")
			return err != nil || strings.Contains(string(stat), ") Z")
		})
		d.Lull("wait", second)
		jobs := daemontest.Get[[]api.Job](d, "jobs")
		inOrder := jobs[1].ID == first && jobs[1].State == api.Succeeded && jobs[1].Ended.Before(jobs[0].Started)
		if !inOrder || jobs[2].ID != running || jobs[2].State != api.Interrupted {
			t.Errorf("after %v: %+v", signal, jobs)
		}
		wantText(t, d.Lull("recordings"), saved+" window machine")
		for _, r := range daemontest.Get[[]api.Recording](d, "recordings") {
			if rec, err := recording.ReadFile(d.State + "/recordings/" + r.ID + ".lull"); err != nil || len(rec.Warnings) > 0 {
				t.Errorf("after %v, %s does not open whole: %v", signal, r.ID, err)
			}
		}
	}
}
