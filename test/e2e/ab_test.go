//go:build linux

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"lull/analyze"
	"lull/test/lab"
	"lull/test/lab/need"
)

// copyScript moves 8 MiB. In blocks of 128 bytes that takes many times as long as in blocks of 64 KiB.
func copyScript(block int) string {
	return fmt.Sprintf("dd if=/dev/zero of=/dev/null bs=%d count=%d", block, 8*lab.MiB/block)
}

var quickCopy, slowCopy = copyScript(64 * lab.KiB), copyScript(128)

// abIn starts lull ab in a folder, with the tier that starts soonest.
func abIn(t *testing.T, folder string, args ...string) *process {
	t.Helper()
	cmd := lullCommand(t, append([]string{"ab", "--tier", "proc", "--work", "8M"}, args...)...)
	cmd.Dir = folder
	return start(t, cmd)
}

func TestABInterleavesAndSavesOnlyWhatCounts(t *testing.T) {
	folder := t.TempDir()
	r := abIn(t, folder, "--json", "--setup", "printf S >>log", "--prepare", "printf p >>log",
		"--prepare-base", "printf b >>log", "--prepare-new", "printf n >>log",
		"--base", "printf B >>log; "+quickCopy, "--new", "printf N >>log; echo noise; "+slowCopy).wait().want(0)
	diff := decodeOutput[analyze.Diff](r)
	if diff.Verdict != analyze.Slower || diff.Interval == nil || diff.Interval.High >= 0 || diff.Causes[0].Interval == nil {
		t.Fatalf("got %s", r.stdout)
	}
	const warmup, firstPairs = "pbBpnN", "pbBpnN" + "pnNpbB" + "pbBpnN"
	log, _ := os.ReadFile(filepath.Join(folder, "log"))
	if !strings.HasPrefix(string(log), "S"+warmup+firstPairs) {
		t.Errorf("the order was %s", log)
	}
	saved := filepath.Join(folder, "ab.lull")
	if got, want := len(readRuns(t, saved)), strings.Count(string(log), "p")-2; got != want {
		t.Errorf("%d runs were saved, want %d", got, want)
	}
	if again := decodeOutput[analyze.Diff](lull(t, "diff", "--json", saved).want(0)); *again.Interval != *diff.Interval {
		t.Errorf("the saved runs give %v, and the trial gave %v", again.Interval, diff.Interval)
	}
}

func TestABGatesAgainstABaseline(t *testing.T) {
	folder := t.TempDir()
	for name, script := range map[string]string{"quick.lull": quickCopy, "slow.lull": slowCopy} {
		lull(t, "run", "-q", "--tier", "proc", "--repeat", "8", "-o", filepath.Join(folder, name), "sh", "-c", script).want(0)
	}
	r := abIn(t, folder, "--baseline", "quick.lull", "--new", slowCopy, "--fail-if-slower", "10", "--format", "markdown").wait()
	if r.want(1, "slower by more than 10%"); !strings.Contains(r.stdout, "| cause") {
		t.Errorf("got %s", r.stdout)
	}
	r = abIn(t, folder, "--baseline", "slow.lull", "--new", quickCopy, "--fail-if-slower", "10", "--format", "benchstat").wait()
	if r.want(0); strings.Count(r.stdout, "BenchmarkLull ") != 16 {
		t.Errorf("got %s", r.stdout)
	}
	abIn(t, folder, "--baseline", "ab.lull", "--new", quickCopy).wait().want(2, "would replace the baseline")
}

func TestABFailuresSpeakToBisect(t *testing.T) {
	folder := t.TempDir()
	for _, c := range []struct {
		args  []string
		gated int
		said  string
	}{
		{[]string{"--new", "echo broken >&2; exit 1"}, 125, "--new failed with status 1: broken"},
		{[]string{"--setup", "echo no build; exit 2"}, 125, "--setup failed with status 2: no build"},
		{[]string{"--prepare-new", "kill $$"}, 125, "--prepare-new failed with status 143"},
		{[]string{"--base", "./missing"}, 128, "--base failed with status 127"},
		{[]string{"--new", ""}, 128, "give --new CMD"},
		{[]string{"--max-pairs", "2"}, 128, "5 or more"},
		{[]string{"--base", "", "--baseline", "missing.lull"}, 128, "no such file"},
		{[]string{"--no-such-flag"}, 128, "unknown flag"},
		{[]string{"stray"}, 128, "put each command in quotes"},
	} {
		args := append([]string{"--base", "true", "--new", "true"}, c.args...)
		abIn(t, folder, args...).wait().want(2, c.said)
		abIn(t, folder, append(args, "--fail-if-slower", "10")...).wait().want(c.gated, c.said)
	}
	wantNoStrayFiles(t, folder)
	abIn(t, folder, "--base", "true", "--new", "true", "--max-time", "1ns", "--fail-if-slower", "10").wait().want(125, "cannot tell", "about 5 runs a side")
}

func TestABKeepsFinishedPairsWhenInterrupted(t *testing.T) {
	folder := t.TempDir()
	// The third run of the new side hangs, after the base's third.
	trial := abIn(t, folder, "--warmup", "0", "--base", quickCopy, "--new", `printf . >>log; [ "$(cat log)" != ... ] || { touch hung; sleep 600; }`)
	await(t, "the third pair", func() bool { _, err := os.Stat(filepath.Join(folder, "hung")); return err == nil })
	if err := trial.Process.Signal(syscall.SIGINT); err != nil {
		t.Fatal(err)
	}
	trial.wait().want(130)
	if runs := readRuns(t, filepath.Join(folder, "ab.lull")); len(runs) != 4 {
		t.Errorf("%d runs were saved", len(runs))
	}
}

func TestBisectFindsTheSlowCommit(t *testing.T) {
	repository, program := t.TempDir(), need.Program(t, "git")
	git := func(args ...string) string {
		t.Helper()
		cmd := exec.Command(program, append([]string{"-c", "user.name=Lull", "-c", "user.email=lull@example.invalid"}, args...)...)
		cmd.Dir, cmd.Env = repository, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "LC_ALL=C"}
		return strings.TrimSpace(start(t, cmd).wait().want(0).stdout)
	}
	git("init")
	// Bisection starts in the middle, at a commit that does not run.
	const broken = "exit 1"
	var commits []string
	for i, script := range []string{quickCopy, quickCopy, quickCopy, broken, broken, quickCopy, slowCopy, slowCopy} {
		if err := os.WriteFile(filepath.Join(repository, "copy"), fmt.Appendf(nil, "# version %d\n%s\n", i, script), 0o600); err != nil {
			t.Fatal(err)
		}
		git("add", "copy")
		git("commit", "-m", fmt.Sprint("Version ", i))
		commits = append(commits, git("rev-parse", "HEAD"))
	}
	git("bisect", "start", "HEAD", commits[0])
	// A busy machine scatters such short runs widely, so the limits are generous.
	output := git("bisect", "run", lab.Binary(t), "ab", "--fail-if-slower", "50", "--max-pairs", "200", "--tier", "proc", "--work", "8M",
		"--setup", "git show "+commits[0]+":copy >good", "--base", "sh good", "--new", "sh copy")
	if log := git("bisect", "log"); !strings.Contains(log, "first bad commit: ["+commits[6]) || !strings.Contains(log, "bisect skip") {
		t.Errorf("%s\n%s", log, output)
	}
}

func TestABKeepsOnlyTheEndOfStandardError(t *testing.T) {
	group := lab.Cgroup(t, "memory").LimitMemory(32 * lab.MiB)
	chatty := "echo $$ >" + group.Path + "/cgroup.procs; yes progress | head -c 96M >&2 && echo last words >&2; exit 7"
	r := abIn(t, t.TempDir(), "--base", chatty, "--new", "true").wait().want(2, "failed with status 7", "last words")
	if len(r.stderr) > 4000 {
		t.Errorf("it showed %d bytes", len(r.stderr))
	}
}

func TestABLeavesAServerOfTheSetupAbleToLog(t *testing.T) {
	folder := t.TempDir()
	server := "(until [ -e ended ]; do sleep 0.05; done; head -c 4M /dev/zero >&2 && touch logged) &"
	abIn(t, folder, "--max-pairs", "5", "--setup", server, "--base", "true", "--new", "true").wait().want(0)
	lab.WriteFile(t, folder+"/ended", 1)
	await(t, "the server to log", func() bool { _, err := os.Stat(folder + "/logged"); return err == nil })
}
