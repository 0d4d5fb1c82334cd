//go:build linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"lull/internal/experiment/prove"
	"lull/internal/text/shell"
	"lull/test/lab"
	"lull/test/lab/guest"
)

var (
	plannedPath = regexp.MustCompile(`Plan +(\S+)`)
	ownPath     = regexp.MustCompile(`/loop\d+/|/lull-lab-\d+/`)
)

// agreed runs lull prove on a terminal, and agrees to its plan only if that is of the test's own disks and cgroups.
func agreed(t *testing.T, args ...string) prove.Result {
	t.Helper()
	if guest.Inside() {
		return decodeOutput[prove.Result](lull(t, append([]string{"prove", "--yes", "--json"}, args...)...).want(0))
	}
	// Whatever else the machine runs must not become the largest root. The terminal's shell leads a session, and so an autogroup.
	output, line := newOutput(t), "[ ! -e /proc/self/autogroup ] || echo -20 >/proc/self/autogroup; nice -n -20 $LULL prove --json"
	for _, arg := range args {
		line += " " + shell.Quote(arg)
	}
	screen := onTerminal(t, line+" >"+output+`; status=$?; echo "Go ahead? is past"; exit $status`)
	for _, path := range plannedPath.FindAllStringSubmatch(regexp.MustCompile("\x1b\\[\\d+m").ReplaceAllString(screen.shows("Go ahead?"), ""), -1) {
		if !ownPath.MatchString(path[1]) {
			t.Skipf("%s holds it back too, and is not this test's to change", path[1])
		}
	}
	screen.press("y\n")
	ended := screen.wait()
	ended.stdout, ended.stderr = contentOf(output), screen.shows("is past")
	return decodeOutput[prove.Result](ended.want(0))
}

// proved is agreed, and logs each prediction against what was measured.
func proved(t *testing.T, args ...string) prove.Result {
	t.Helper()
	found := agreed(t, args...)
	for _, trial := range found.Trials {
		predicted := "nothing"
		if gain := trial.PredictedChange; gain != nil {
			predicted = fmt.Sprintf("at most %.2fx (%.1f%% of the time)", 1+*gain, 100*saved(*gain))
		}
		t.Logf("%s %s -> %s: %s in %d pairs; predicted %s; measured %.2fx (%.1f%%), %+.2f", filepath.Base(trial.Path), trial.Base, trial.New,
			trial.Outcome, trial.Pairs, predicted, 1+trial.ThroughputChange, 100*saved(trial.ThroughputChange), trial.Interval)
	}
	return found
}

// saved turns a gain in throughput into a share of the time.
func saved(gain float64) float64 { return 1 - 1/(1+gain) }

// confirms returns the first trial, which must be of a file and confirmed.
func confirms(t *testing.T, found prove.Result, file string) prove.Trial {
	t.Helper()
	if len(found.Trials) == 0 || filepath.Base(found.Trials[0].Path) != file || found.Trials[0].Outcome != prove.Confirmed {
		t.Fatalf("%s was not confirmed: %+v", file, found)
	}
	return found.Trials[0]
}

// unchanged fails the test unless some files hold at its end what they hold now.
func unchanged(t *testing.T, paths ...string) (holds func() bool) {
	read := func() (values []string) {
		for _, path := range paths {
			text, _ := os.ReadFile(path) // one that is missing must stay so
			values = append(values, string(text))
		}
		return values
	}
	before := read()
	t.Cleanup(func() {
		if now := read(); !slices.Equal(now, before) {
			t.Errorf("%q held %q, and now hold %q", paths, before, now)
		}
	})
	return func() bool { return slices.Equal(read(), before) }
}

// limitedReads is a command that a limit of 100 requests a second holds back.
func limitedReads(t *testing.T, count int) (command []string, group *lab.Group, file string) {
	disk := lab.SizedDisk(t, "", 16*lab.MiB)
	group = lab.Cgroup(t, "io").LimitIO(disk.Number, "riops", 100)
	if file = "blkio.throttle.read_iops_device"; group.V2 {
		file = "io.max"
	}
	unchanged(t, filepath.Join(group.Path, file))
	return group.Inside("dd", "if="+disk.Device, "of=/dev/null", "iflag=direct", "bs=16k", fmt.Sprint("count=", count)), group, file
}

func TestProveAsksAndThenFindsALimit(t *testing.T) {
	command, group, file := limitedReads(t, 50)
	args := append([]string{"--tier", "proc", "--work", "50ops", "--"}, command...)
	plan := lull(t, append([]string{"prove"}, args...)...).want(2, "nothing was changed", "--yes")
	if !strings.Contains(plan.stdout, filepath.Join(group.Path, file)) {
		t.Errorf("the plan lacks the limit:\n%s", plan.stdout)
	}
	if trial := confirms(t, proved(t, args...), file); trial.ThroughputChange < 1 || trial.PredictedChange == nil || trial.Keep == nil {
		t.Errorf("got %+v", trial)
	}
}

// midTrial starts a trial of a disk's readahead, and returns once that is 64. The run then lasts until it is released.
func midTrial(t *testing.T, disk *lab.Volume) (p *process, release func(status int)) {
	path, done := "/sys/block/"+disk.Name+"/queue/read_ahead_kb", filepath.Join(t.TempDir(), "done")
	script := `while [ $(cat $0) = 64 ] && [ ! -s $1 ]; do : >$1.in; sleep 0.02; done; exit $(cat $1 2>/dev/null)`
	p = start(t, lullCommand(t, "prove", "--yes", "--tier", "proc", "--set", path+"=64", "--", "sh", "-c", script, path, done))
	await(t, "the trial", func() bool { _, err := os.Stat(done + ".in"); return err == nil })
	return p, func(status int) {
		if err := os.WriteFile(done, fmt.Append(nil, status), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestProvePutsTheSettingBackHoweverItEnds(t *testing.T) {
	disk := lab.SizedDisk(t, "", lab.MiB)
	back := unchanged(t, "/sys/block/"+disk.Name+"/queue/read_ahead_kb")
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGHUP, syscall.SIGTERM, syscall.SIGKILL} {
		p, _ := midTrial(t, disk)
		_ = syscall.Kill(-p.Process.Pid, signal) // the status shows that it came
		p.wait().want(128 + int(signal))
		await(t, "the old value after "+signal.String(), back)
	}
	p, release := midTrial(t, disk)
	release(3)
	if p.wait().want(2, "failed with status 3"); !back() {
		t.Error("a failing command left the setting changed")
	}
}

func TestProveYieldsToOthers(t *testing.T) {
	disk := lab.SizedDisk(t, "", lab.MiB)
	p, _ := midTrial(t, disk)
	lull(t, "prove", "--yes", "--set", "/sys/block/"+disk.Name+"/bdi/read_ahead_kb=32", "--", "true").want(2, "another lull prove")
	if err := os.WriteFile("/sys/block/"+disk.Name+"/queue/read_ahead_kb", []byte("16"), 0); err != nil {
		t.Fatal(err)
	}
	if p.wait().want(1, "someone else changed", "to 16"); disk.Get("queue/read_ahead_kb") != "16" {
		t.Error("someone else's value was overwritten")
	}
}

func TestProveRefusesWhatIsUnsafeBeforeItRuns(t *testing.T) {
	disk, group, dir := lab.SizedDisk(t, "", lab.MiB), lab.Cgroup(t, "memory").LimitMemory(64*lab.MiB), t.TempDir()
	memory, queue := group.Path+"/memory.limit_in_bytes", "/sys/block/"+disk.Name+"/queue/"
	if group.V2 {
		memory = group.Path + "/memory.max"
	}
	if err := os.Mkdir(dir+"/queue", 0o755); err != nil {
		t.Fatal(err)
	}
	lab.WriteFile(t, dir+"/queue/read_ahead_kb", 1)
	for set, said := range map[string]string{
		queue + "write_cache=write through": "not on the list",
		dir + "/queue/read_ahead_kb=1":      "not on the list",
		memory + "=32M":                     "only ever raised",
		queue + "read_ahead_kb=8,lots":      "takes a whole number",
		queue + "scheduler=best":            "it offers",
		queue + "read_ahead_kb":             "PATH=VALUE",
	} {
		lull(t, "prove", "--yes", "--set", set, "--", "touch", dir+"/ran").want(2, said)
	}
	if _, err := os.Stat(dir + "/ran"); err == nil {
		t.Error("the command was run")
	}
}
