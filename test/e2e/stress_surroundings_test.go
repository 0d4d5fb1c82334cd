//go:build linux

package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"lull/analyze/cause"
	"lull/recording"
	"lull/test/lab"
	"lull/test/lab/need"
)

func TestStressTimeNamespace(t *testing.T) {
	need.Root(t)
	for _, offset := range []string{"100000", "-10"} {
		for _, tier := range []string{"ebpf", "perf", "proc"} {
			output := newOutput(t)
			start(t, exec.Command(need.Program(t, "unshare"), "--time", "--fork", "--monotonic="+offset, "--boottime="+offset,
				lab.Binary(t), "run", "-q", "--tier", tier, "-o", output, "sleep", "0.3")).wait().want(0)
			if a := auditOf(t, output); a.share(cause.Sleep) < 0.5 || a.report.WallSeconds > 5 {
				t.Errorf("%s, %s s off: %.1f s of %+v", tier, offset, a.report.WallSeconds, a.report.Ledger)
			}
		}
	}
}

// The shell holds a descriptor above the limit that it then sets, which the command must still get.
func TestStressFewOpenFiles(t *testing.T) {
	limited := func(limit string, args ...string) result {
		script := `exec 300>&1; ulimit -n $0; exec "$@"`
		return start(t, exec.Command("bash", append([]string{"-c", script, limit, lab.Binary(t)}, args...)...)).wait()
	}
	output := newOutput(t)
	if said := limited("64", "run", "-o", output, "sh", "-c", "echo kept >/proc/self/fd/300").want(0).stdout; said != "kept\n" {
		t.Errorf("the command said %q", said)
	}
	if run := readRuns(t, output)[0]; run.Tier == recording.TierEBPF || len(run.Settings) == 0 {
		t.Errorf("the tier is %s, with %d settings", run.Tier, len(run.Settings))
	}
	limited("24", "run", "-o", output, "true").want(125, "limit of 24 (ulimit -n)")
	if said := limited("24", "doctor").stdout; !strings.Contains(said, "LimitNOFILE=") {
		t.Errorf("doctor said:\n%s", said)
	}
}

// A sleeper in a crowd is not read at each cut, yet its work must be its own once it begins.
func TestStressWorkerInACrowd(t *testing.T) {
	need.Root(t)
	load := stressLoad(t, "pool", 600)
	for _, tier := range []string{"perf", "proc"} {
		output := newOutput(t)
		lull(t, append([]string{"run", "-q", "--tier", tier, "--interval", "100ms", "-o", output}, load...)...).want(0)
		a := auditOf(t, output)
		readers := a.threadsThat(func(thread recording.Thread, moved recording.Activity) bool {
			return thread.Name == "stress" && moved.ReadBytes == 4096
		})
		spinners := a.threadsThat(func(thread recording.Thread, moved recording.Activity) bool {
			return thread.Name == "stress" && moved.CPU.Seconds() > 0.2
		})
		if readers != 1 || spinners != 1 || len(a.watched) < 600 {
			t.Errorf("%s: of %d threads, %d read and %d computed", tier, len(a.watched), readers, spinners)
		}
	}
}
