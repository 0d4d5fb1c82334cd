//go:build linux && long

package services

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"lull/analyze"
	"lull/test/lab/guest"
)

// underSystemd makes the calling test one that runs in a guest whose first process is this machine's systemd.
func underSystemd(t *testing.T, prepare func(*guest.Options)) (inside bool) {
	options := guest.Options{
		Kernels: []guest.Kernel{"6.12"}, CommandLine: " rdinit=/work/testdata/init.sh", MemoryMiB: 2048, Timeout: 25 * time.Minute,
		Programs: []string{"/lib/systemd/systemd", "/lib/systemd/systemd-journald", "systemctl", "journalctl"}, Files: map[string]string{},
	}
	if !guest.Inside() {
		for unit := range strings.FieldsSeq("sysinit.target basic.target multi-user.target shutdown.target systemd-journald.service systemd-journald.socket systemd-journald-dev-log.socket") {
			options.Files["/usr/lib/systemd/system/"+unit] = "/lib/systemd/system/" + unit
		}
		if testing.Verbose() {
			options.Stream = prefixed{}
		}
		prepare(&options)
	}
	return guest.Enter(t, options)
}

// prefixed shows a guest's progress, in lines that go test does not take for its own.
type prefixed struct{}

func (prefixed) Write(text []byte) (int, error) {
	_, err := os.Stderr.WriteString(strings.ReplaceAll(string(text), "\n", "\n| "))
	return len(text), err
}

func try(script string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-ec", script)
	cmd.WaitDelay = time.Minute // what it leaves running keeps the pipe open
	output, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(output)), err
}

// sh runs a script that must succeed, and whose output must hold some texts.
func sh(t *testing.T, script string, wanted ...string) string {
	t.Helper()
	output, err := try(script)
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	for _, text := range wanted {
		if !strings.Contains(strings.Join(strings.Fields(output), " "), text) {
			t.Errorf("%s does not say %q:\n%s", script, text, output)
		}
	}
	return output
}

// await waits until a script succeeds.
func await(t *testing.T, script string) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(500 * time.Millisecond) {
		if output, err := try(script); err == nil {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s: %v\n%s", script, err, output)
		}
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v: %s", err, text)
	}
	return value
}

// wantRoot checks the first of some roots.
func wantRoot(t *testing.T, roots []analyze.Root, cause, text string) {
	t.Helper()
	if len(roots) == 0 || string(roots[0].Cause) != cause || !strings.Contains(roots[0].Text, text) {
		t.Errorf("want %s and %q first: %+v", cause, text, roots[:min(len(roots), 2)])
	} else {
		t.Log(roots[0].Text)
	}
}

// acrossRestart attaches, restarts the target once it is being recorded, and wants the ids from before and after in the report.
func acrossRestart(t *testing.T, target, printPID, restart string) (report analyze.Report) {
	t.Helper()
	before := sh(t, printPID)
	sh(t, "rm -f restart.lull; lull attach -q "+target+" -o restart.lull & until [ -s restart.lull ]; do kill -0 $!; sleep 1; done; sleep 2; "+restart+"; sleep 6; kill $!; wait $!")
	after := sh(t, printPID)
	text := sh(t, "lull report --json restart.lull")
	for _, pid := range []string{before, after} {
		if before == after || !strings.Contains(text, `"pid": `+pid+",") {
			t.Errorf("the report of %s and then %s lacks process %s:\n%s", before, after, pid, text)
		}
	}
	report = decode[analyze.Report](t, text)
	// The time between the two is nobody's.
	report.Roots = slices.DeleteFunc(report.Roots, func(root analyze.Root) bool { return len(root.Chain) == 0 })
	return report
}

type topRow struct {
	Name  string
	Roots []analyze.Root
}

// topRoots returns the roots of the row with a name, in the second refresh of some output.
func topRoots(t *testing.T, output, name string) []analyze.Root {
	t.Helper()
	for _, row := range decode[struct{ Rows []topRow }](t, output[strings.LastIndexByte(output, '\n')+1:]).Rows {
		if row.Name == name {
			return row.Roots
		}
	}
	t.Errorf("top has no row %s:\n%s", name, output)
	return nil
}
