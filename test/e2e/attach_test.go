//go:build linux

package e2e

import (
	"fmt"
	"os/exec"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"lull/recording"
	"lull/test/lab"
	"lull/test/lab/need"
)

// workloadNames returns the names of the processes that a run followed.
func workloadNames(run *recording.Run) (names []string) {
	for _, thread := range run.Threads[1:] {
		if !thread.Outside {
			names = append(names, thread.Process)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func eachTier(t *testing.T, test func(t *testing.T, tier string)) {
	for _, tier := range []string{"ebpf", "proc"} {
		t.Run(tier, func(t *testing.T) {
			if tier != "proc" {
				need.Root(t)
			}
			test(t, tier)
		})
	}
}

func TestAttachFollowsATreeUntilItHasExited(t *testing.T) {
	eachTier(t, func(t *testing.T, tier string) {
		output := newOutput(t)
		lab.Neighbour(t, "bystander", "sleep", "600")
		root := exec.Command("sh", "-c", `"$0" 600 & echo >"$2"; read -r line; "$1" 0.4; kill $!`,
			lab.Named(t, "early", "sleep"), lab.Named(t, "late", "sleep"), output+".ready")
		release, _ := root.StdinPipe()
		start(t, root)
		await(t, "the first child", func() bool { return contentOf(output+".ready") != "" })
		p := start(t, lullCommand(t, "attach", "--tier", tier, "-o", output, "--pid", fmt.Sprint(root.Process.Pid)))
		awaitRecording(t, output)
		release.Close()
		p.wait().want(0)
		if names := workloadNames(readRuns(t, output)[0]); !slices.Equal(names, []string{"early", "late", "sh"}) {
			t.Errorf("it followed %q", names)
		}
	})
}

func TestAttachFollowsACgroupUntilASignal(t *testing.T) {
	eachTier(t, func(t *testing.T, tier string) {
		output, group := newOutput(t), lab.Cgroup(t, "cpu")
		lab.Neighbour(t, "bystander", "sleep", "600")
		group.Child().Set("cgroup.procs", lab.Neighbour(t, "early", "sleep", "600"))
		p := start(t, lullCommand(t, "attach", "--tier", tier, "-o", output, "--cgroup", group.Path))
		awaitRecording(t, output)
		group.Child().Set("cgroup.procs", lab.Neighbour(t, "late", "sleep", "600"))
		await(t, "the newcomer", func() bool {
			whole, err := recording.ReadFile(output)
			return err == nil && len(workloadNames(whole.Runs[0])) > 1
		})
		p.send(unix.SIGINT).wait().want(0)
		if names := workloadNames(readRuns(t, output)[0]); !slices.Equal(names, []string{"early", "late"}) {
			t.Errorf("it followed %q", names)
		}
	})
}

func TestAttachToAllForADuration(t *testing.T) {
	eachTier(t, func(t *testing.T, tier string) {
		output := newOutput(t)
		lab.Neighbour(t, "bystander", "sleep", "600")
		p := start(t, lullCommand(t, "attach", "--tier", tier, "-o", output, "--all", "--duration", "300ms"))
		p.wait().want(0, "the whole machine", "Recorded to")
		run := readRuns(t, output)[0]
		if run.End() < 300*time.Millisecond || !slices.Contains(workloadNames(run), "bystander") {
			t.Errorf("it followed %q for %v", workloadNames(run), run.End())
		}
		for _, thread := range run.Threads {
			if !thread.Outside && (thread.Kernel || thread.PID == p.Process.Pid) {
				t.Errorf("it followed %+v", thread)
			}
		}
	})
}

func TestAttachRefusesBadTargets(t *testing.T) {
	for said, args := range map[string][]string{
		"say what to attach to": nil,
		"there is no process":   {"--pid", "99999999"},
		"--pid must be":         {"--pid", "-1"},
		"choose one thing":      {"--all", "--cgroup", "/"},
		"there is no cgroup":    {"--cgroup", t.TempDir()},
		"--duration must be":    {"--all", "--duration", "0s"},
	} {
		output := makeFile(t, newOutput(t), "earlier", 0o600)
		lull(t, append([]string{"attach", "-o", output}, args...)...).want(2, said)
		if contentOf(output) != "earlier" {
			t.Errorf("%q replaced the earlier file", args)
		}
	}
}
