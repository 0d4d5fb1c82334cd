//go:build linux

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cilium/ebpf"
	"golang.org/x/sys/unix"

	"lull/recording"
	"lull/test/lab"
	"lull/test/lab/need"
)

// awaitRecording returns once the first slice is in the file, and so the workload has started.
func awaitRecording(t testing.TB, path string) {
	t.Helper()
	await(t, "the recording to begin", func() bool { return recordedTime(path) > 0 })
}

func recordedTime(path string) time.Duration {
	whole, err := recording.ReadFile(path)
	if err != nil {
		return 0
	}
	return whole.Runs[0].End()
}

func (p *process) send(signal syscall.Signal) *process {
	p.t.Helper()
	if err := p.Process.Signal(signal); err != nil {
		p.t.Fatal(err)
	}
	return p
}

func TestSignalsReachTheCommand(t *testing.T) {
	for _, signal := range []syscall.Signal{unix.SIGTERM, unix.SIGINT, unix.SIGHUP, unix.SIGUSR1} {
		output := newOutput(t)
		p := start(t, lullCommand(t, cheapRun(output, "--repeat", "2", "sleep", "600")...))
		awaitRecording(t, output)
		p.send(signal).wait().want(128 + int(signal))
		if runs := readRuns(t, output); len(runs) != 1 || *runs[0].ExitStatus != 128+int(signal) {
			t.Errorf("%v: %d runs, the first with status %d", signal, len(runs), *runs[0].ExitStatus)
		}
	}
}

func TestCommandThatHandlesASignalIsRecordedToItsEnd(t *testing.T) {
	for repeat, status := range map[string]int{"1": 0, "3": 143} {
		output := newOutput(t)
		p := start(t, lullCommand(t, cheapRun(output, "--repeat", repeat, "sh", "-c",
			`trap 'echo work 1ops >&$LULL_FD; exit 0' TERM; touch "$0.ready"; while :; do sleep 0.05; done`, output)...))
		await(t, "the trap", func() bool { return unix.Access(output+".ready", 0) == nil })
		p.send(unix.SIGTERM).wait().want(status)
		if runs := readRuns(t, output); len(runs) != 1 || runs[0].Work == nil {
			t.Errorf("--repeat %s: %d runs, the first with work %v", repeat, len(runs), runs[0].Work)
		}
	}
}

func TestIgnoredHangupStaysIgnored(t *testing.T) {
	args := append([]string{lab.Binary(t)}, cheapRun(newOutput(t), "sh", "-c", "kill -HUP $PPID $$; echo alive")...)
	if got := start(t, exec.Command(need.Program(t, "nohup"), args...)).wait().want(0); got.stdout != "alive\n" {
		t.Errorf("got %q", got.stdout)
	}
}

// kernelObjects returns the ids of the BPF programs and maps that a process holds.
func kernelObjects(pid int) (ids map[string][]uint32) {
	ids = map[string][]uint32{}
	pattern := regexp.MustCompile(`(?m)^(prog|map)_id:\s+(\d+)`)
	infos, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fdinfo/*", pid))
	for _, info := range infos {
		for _, match := range pattern.FindAllStringSubmatch(contentOf(info), -1) {
			id, _ := strconv.ParseUint(match[2], 10, 32)
			ids[match[1]] = append(ids[match[1]], uint32(id))
		}
	}
	return ids
}

// isListed asks for the next id after the one before, which takes no reference to the object.
func isListed[ID ~uint32](next func(ID) (ID, error)) func(uint32) bool {
	return func(id uint32) bool {
		found, err := next(ID(id - 1))
		return err == nil && found == ID(id)
	}
}

func TestKilledLullLeavesTheWorkloadAndAReadableFile(t *testing.T) {
	need.Root(t)
	// A mark must not kill the workload once nobody reads it.
	const script = `while :; do { echo work 1ops >&${LULL_FD:-2}; } 2>/dev/null; echo >>"$0"; sleep 0.02; done`
	for _, mode := range []string{"run", "attach"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			output, pulse := newOutput(t), newOutput(t)
			workload := []string{"sh", "-c", script, pulse}
			if mode == "attach" {
				workload = []string{"--pid", fmt.Sprint(lab.Neighbour(t, "pulse", workload...))}
			}
			cmd := lullCommand(t, append([]string{mode, "--tier", "ebpf", "-o", output}, workload...)...)
			cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
			p := start(t, cmd)
			await(t, "a second write", func() bool { return recordedTime(output) > time.Second })
			objects := kernelObjects(p.Process.Pid)
			if len(objects["prog"]) == 0 || len(objects["map"]) == 0 {
				t.Fatalf("Lull holds only %v", objects)
			}
			p.send(unix.SIGKILL).wait().want(137)

			beats := len(contentOf(pulse))
			await(t, "the workload to go on", func() bool { return len(contentOf(pulse)) > beats+3 })
			await(t, "the kernel to unload everything", func() bool {
				return !slices.ContainsFunc(objects["prog"], isListed(ebpf.ProgramGetNextID)) &&
					!slices.ContainsFunc(objects["map"], isListed(ebpf.MapGetNextID))
			})
			whole, err := recording.ReadFile(output)
			if err != nil || len(whole.Warnings) != 1 || whole.Runs[0].End() < time.Second {
				t.Fatalf("got %+v, %v", whole, err)
			}
			if left, _ := os.ReadDir(filepath.Dir(output)); len(left) != 1 || strings.HasPrefix(left[0].Name(), ".") {
				t.Errorf("it left %v", left)
			}
		})
	}
}
