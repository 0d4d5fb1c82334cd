//go:build linux

package daemon_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/internal/daemon/api"
	"lull/internal/text/clock"
	"lull/internal/top"
	"lull/recording"
	"lull/test/daemontest"
	"lull/test/lab"
)

// asked runs a command on a daemon's state folder, and returns its two outputs.
func asked(t *testing.T, d *daemontest.Daemon, args ...string) (out, complaints string) {
	t.Helper()
	var errors strings.Builder
	cmd := exec.Command(lab.Binary(t), append(args, "--state-dir", d.State)...)
	cmd.Stderr = &errors
	text, _ := cmd.Output() // what is missing from it fails the test
	return string(text), errors.String()
}

func decoded[T any](t *testing.T, d *daemontest.Daemon, args ...string) (value T) {
	t.Helper()
	out, complaints := asked(t, d, append(args, "--json")...)
	if err := json.Unmarshal([]byte(out), &value); err != nil {
		t.Fatalf("lull %q: %v\n%s", args, err, complaints)
	}
	return value
}

func TestAFaultIsExplainedFromTheHistoryAfterAKill(t *testing.T) {
	t.Parallel()
	disk, group, d := lab.SizedDisk(t, "", 16*lab.MiB), lab.Cgroup(t, "io"), daemontest.New(t, "")
	// Nobody has told the daemon of the reader, nor does it follow programs.
	d.Configure(fmt.Sprintf(quickIncidents, 0, ""))
	name, args := service(t, d, "night", disk.Device)
	_, stop := background(t, group.Inside(args...)...)
	awaitSteps(d.Start(), 2)
	good := time.Now().Format(time.RFC3339Nano)
	awaitSteps(d, 4)
	group.LimitIO(disk.Number, "rbps", 1_000_000)
	awaitSteps(d, 2)
	bad := clock.Text(time.Now())
	d.AwaitStored(time.Now().Add(4 * time.Second))
	d.Stop(syscall.SIGKILL)
	stop()
	d.Start()

	report := decoded[analyze.Report](t, d, "report", "--at", bad, "--for", "3s", "--process", name)
	if root := report.Roots[0]; root.Cause != cause.IOLimit || !strings.Contains(root.Text, "1000000") {
		t.Errorf("the first root is %+v", root)
	}
	diff := decoded[analyze.Diff](t, d, "diff", "--base-at", good, "--new-at", bad, "--for", "3s", "--process", name)
	if diff.Verdict != analyze.Slower || diff.Roots[0].Cause != cause.IOLimit || !slices.ContainsFunc(diff.Changes, func(c analyze.Change) bool { return c.New == "1000000" }) {
		t.Errorf("%q, with the roots %+v and the changes %+v", diff.Summary, diff.Roots, diff.Changes)
	}
	rows := decoded[top.Snapshot](t, d, "top", "--at", bad, "--for", "3s", "--process", name).Rows
	if len(rows) != 1 || rows[0].Roots[0].Cause != cause.IOLimit {
		t.Errorf("the rows are %+v", rows)
	}
	window, err := recording.Read(strings.NewReader(read(t, d, api.Prefix+"/history?process="+name+"&from="+strings.Replace(bad, " ", "+", 1))))
	if must(t, err); len(window.Runs[0].Limits) == 0 {
		t.Errorf("the API's window has no limit: %+v", window.Runs[0].Info)
	}
	d.Lull("save", "--from", bad)

	_, complaints := asked(t, d, "report", "--at", bad, "--for", "1h")
	wantText(t, complaints, "the history from "+bad[:len(time.DateOnly)], "Nothing was recorded from")
	_, complaints = asked(t, d, "report", "--at", bad, "--process", "no-such")
	wantText(t, complaints, "there was no process no-such")
	_, complaints = asked(t, d, "report", "--at", "yesterday 00:00")
	wantText(t, complaints, "nothing was recorded", "the history begins at")
}

func TestTopReadsFromADaemonThatRuns(t *testing.T) {
	t.Parallel()
	d, name := daemontest.New(t, daemontest.Quick).Start(), fmt.Sprint("hog", os.Getpid())
	must(t, os.Symlink("/bin/sh", filepath.Join(d.Dir, name)))
	hog, _ := background(t, filepath.Join(d.Dir, name), "-c", "while :; do :; done")
	d.Await("top to show the hog", func() bool {
		// As root, top's own tier would be a better one.
		shown := decoded[top.Snapshot](t, d, "top", "--count", "1", "--pid", fmt.Sprint(hog.Process.Pid))
		if !shown.ByDaemon || shown.Tier != recording.TierProc || len(shown.Rows) > 1 {
			t.Fatalf("%+v", shown)
		}
		return len(shown.Rows) == 1 && shown.Rows[0].Name == name
	})
	d.Await("the overview to name it", func() bool { return strings.Contains(read(t, d, "/"), name) })
}
