//go:build linux

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"lull/recording"
)

// cheapRun records with the tier that starts at once, for behaviour that no tier has a part in.
func cheapRun(output string, rest ...string) []string {
	return append([]string{"run", "--tier", "proc", "-o", output}, rest...)
}

func newOutput(t testing.TB) string { return filepath.Join(t.TempDir(), "out.lull") }

func makeFile(t testing.TB, path, content string, mode os.FileMode) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), mode); err != nil {
		t.Fatal(err)
	}
	return path
}

func contentOf(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}

func TestRunPassesOnTheCommandsStatus(t *testing.T) {
	for script, status := range map[string]int{"true": 0, "exit 3": 3, "exit 255": 255, "kill -KILL $$": 137, "kill -INT $$": 130} {
		output := newOutput(t)
		lull(t, cheapRun(output, "sh", "-c", script)...).want(status)
		if got := readRuns(t, output)[0].ExitStatus; got == nil || *got != status {
			t.Errorf("%s: the recording has status %v", script, got)
		}
	}
}

func TestReportGoesToStandardErrorEvenAfterAFailure(t *testing.T) {
	output := newOutput(t)
	got := lull(t, "run", "-o", output, "sh", "-c", "sleep 0.3; echo mine; exit 3").want(3, "idle.sleep", "Recorded to "+output)
	if got.stdout != "mine\n" || strings.Contains(got.stderr, "\x1b") {
		t.Errorf("got %q and %q", got.stdout, got.stderr)
	}
}

func TestFailedStartSaysWhyAndKeepsTheEarlierFile(t *testing.T) {
	dir := t.TempDir()
	for _, c := range []struct {
		args   []string
		status int
		said   string
	}{
		{[]string{"no-such-program"}, 127, "command not found"},
		{[]string{dir + "/missing"}, 127, "no such file"},
		{[]string{makeFile(t, dir+"/orphan", "#!/no/interpreter\n", 0o755)}, 127, "orphan"},
		{[]string{makeFile(t, dir+"/text", "true\n", 0o644)}, 126, "permission denied"},
		{[]string{makeFile(t, dir+"/foreign", "\x7fELF\x00\x00", 0o755)}, 126, "exec format error"},
		{[]string{dir}, 126, "is a directory"},
		{nil, 125, "name a command"},
		{[]string{"--no-such-flag", "true"}, 125, "no-such-flag"},
		{[]string{"--tier", "dtrace", "true"}, 125, "choose ebpf, perf or proc"},
		{[]string{"--work", "lots", "true"}, 125, "--work"},
		{[]string{"--repeat", "0", "true"}, 125, "--repeat"},
		{[]string{"--interval", "1h", "true"}, 125, "interval"},
	} {
		output := makeFile(t, newOutput(t), "earlier", 0o644)
		said := lull(t, cheapRun(output, c.args...)...).want(c.status, c.said).stderr
		left, _ := os.ReadDir(filepath.Dir(output))
		if strings.Count(said, "\n") != 1 || contentOf(output) != "earlier" || len(left) != 1 {
			t.Errorf("%q said %q, and left %v with %.20q", c.args, said, left, contentOf(output))
		}
	}
}

func TestRunLeavesStreamsAndDescriptorsAlone(t *testing.T) {
	extra, err := os.Create(newOutput(t))
	if err != nil {
		t.Fatal(err)
	}
	defer extra.Close()
	cmd := lullCommand(t, cheapRun(newOutput(t), "-q", "sh", "-c", `cat; echo "$1" >&2; echo three >&3`, "sh", "--help")...)
	cmd.Stdin, cmd.ExtraFiles = strings.NewReader("in\x00put"), []*os.File{extra}
	got := start(t, cmd).wait().want(0)
	if got.stdout != "in\x00put" || got.stderr != "--help\n" || contentOf(extra.Name()) != "three\n" {
		t.Errorf("got %q, %q and %q", got.stdout, got.stderr, contentOf(extra.Name()))
	}
}

func TestClosedPipesActAsWithoutLull(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	reader.Close()
	defer writer.Close()
	for script, status := range map[string]int{"exec yes": 141, "exit 7": 7} {
		output := newOutput(t)
		cmd := lullCommand(t, cheapRun(output, "sh", "-c", script)...)
		cmd.Stdout, cmd.Stderr = writer, writer
		start(t, cmd).wait().want(status)
		readRuns(t, output)
	}
}

func TestRunDoesNotWaitForChildrenLeftBehind(t *testing.T) {
	output := newOutput(t)
	got := lull(t, "run", "-o", output, "sh", "-c", "sleep 600 >/dev/null 2>&1 & echo $!; sleep 0.2").want(0)
	await(t, "the child to sleep on", func() bool {
		return strings.Contains(contentOf("/proc/"+strings.TrimSpace(got.stdout)+"/stat"), "(sleep) S")
	})
	if notes := strings.Join(readRuns(t, output)[0].Notes, "\n"); !strings.Contains(notes, "left processes running (sleep)") {
		t.Errorf("notes: %s", notes)
	}
}

func TestRepeatsShareAFileAndStopAtAFailure(t *testing.T) {
	output, tally := newOutput(t), newOutput(t)
	lull(t, cheapRun(output, "--repeat", "3", "--label", "old", "--work", "2KiB", "true")...).want(0)
	runs := readRuns(t, output)
	if len(runs) != 3 || runs[2].Label != "old" || *runs[2].Work != (recording.Work{Amount: 2048, Unit: recording.UnitBytes}) {
		t.Errorf("%d runs, the last %+v", len(runs), runs[len(runs)-1].Info)
	}
	lull(t, cheapRun(output, "--repeat", "5", "sh", "-c", `[ -e "$0" ] && exit 4; touch "$0"`, tally)...).want(4)
	if runs := readRuns(t, output); len(runs) != 2 {
		t.Errorf("%d runs, of which the second failed", len(runs))
	}
}

func TestScriptMarksPhasesAndWork(t *testing.T) {
	output := newOutput(t)
	lull(t, "run", "-o", output, "sh", "-c", `
		mark() { printf '%s\nsync\n' "$*" >&$LULL_FD; read -r reply <&$LULL_FD; [ "$reply" = ok ] || exit 9; }
		mark phase warm up; sleep 0.2; mark work 10ops
		mark phase load; sleep 0.3; mark work 20ops; mark work 5ops; mark end
		mark nonsense; sleep 0.2`).want(0)
	run := readRuns(t, output)[0]
	if len(run.Phases) != 2 || run.Work.Amount != 35 {
		t.Fatalf("phases %+v, work %+v", run.Phases, run.Work)
	}
	warm, load := run.Phases[0], run.Phases[1]
	if warm.Name != "warm up" || warm.Work.Amount != 10 || load.Work.Amount != 25 || warm.End != load.Start ||
		warm.End-warm.Start < 100*time.Millisecond || load.End-load.Start < 150*time.Millisecond || load.End >= run.End() {
		t.Errorf("phases %+v in a run of %v", run.Phases, run.End())
	}
	if !slices.ContainsFunc(run.Notes, func(note string) bool { return strings.Contains(note, `"nonsense"`) }) {
		t.Errorf("notes: %q", run.Notes)
	}
}
