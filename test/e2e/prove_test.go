//go:build linux

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"lull/internal/experiment/prove"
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
	screen := onTerminal(t, line+quoted(args)+" >"+output+`; status=$?; echo "Go ahead? is past"; exit $status`)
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
		queue + "max_sectors_kb=64":         "cannot be put back whole",
		queue + "read_ahead_kb":             "PATH=VALUE",
	} {
		lull(t, "prove", "--yes", "--set", set, "--", "touch", dir+"/ran").want(2, said)
	}
	if _, err := os.Stat(dir + "/ran"); err == nil {
		t.Error("the command was run")
	}
}

func TestProveGivesNoVerdictOnAChangeThatTheKernelIgnores(t *testing.T) {
	disk := lab.SizedDisk(t, "", lab.MiB)
	disk.Set("queue/read_ahead_kb", 128)
	path := "/sys/block/" + disk.Name + "/queue/read_ahead_kb"
	unchanged(t, path)
	// The kernel counts it in pages.
	found := decodeOutput[prove.Result](lull(t, "prove", "--yes", "--json", "--tier", "proc", "--set", path+"=129", "--", "true").want(0))
	if len(found.Trials) > 0 || len(found.Skipped) != 1 || !strings.Contains(found.Skipped[0].Reason, "129 is the same") {
		t.Errorf("got %+v and %+v", found.Trials, found.Skipped)
	}
}

func TestProveAndABGiveEachRunTheInput(t *testing.T) {
	dir := t.TempDir()
	lab.WriteFile(t, dir+"/in", 5000)
	count, disk := "wc -c >>"+dir+"/got", lab.SizedDisk(t, "", lab.MiB)
	inShell := func(line string) result {
		return start(t, exec.Command("sh", "-c", line, lab.Binary(t))).wait()
	}
	for _, line := range []string{
		"$0 prove -y --set /sys/block/" + disk.Name + "/queue/read_ahead_kb=64 --tier proc --max-pairs 5 -- sh -c 'RUN'",
		"$0 ab -o /dev/null --warmup 0 --tier proc --max-pairs 5 --base 'RUN' --new 'RUN'",
	} {
		counting := strings.ReplaceAll(line, "RUN", count)
		inShell("rm -f " + dir + "/got; { dd bs=1000 count=1 of=/dev/null; " + counting + "; } <" + dir + "/in").want(0)
		if got := strings.Fields(contentOf(dir + "/got")); len(got) < 10 || !slices.Equal(slices.Compact(got), []string{"4000"}) {
			t.Errorf("the runs of %q read %q", line, contentOf(dir+"/got"))
		}
		inShell("echo data | "+counting).want(2, "is a pipe", "< FILE")
		// A pipe that is not meant for the command is left alone.
		if rest := inShell("echo data | { " + strings.ReplaceAll(line, "RUN", "true") + " >&2 && cat; }").want(0); rest.stdout != "data\n" {
			t.Errorf("%q left %q in the pipe", line, rest.stdout)
		}
	}
}
