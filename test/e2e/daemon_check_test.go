//go:build linux

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lull/test/lab"
)

func TestDaemonCheck(t *testing.T) {
	lab.Neighbour(t, "checked", "sleep", "600")
	dir := t.TempDir()
	check := func(config string) result {
		if err := os.WriteFile(filepath.Join(dir, "lull.yaml"), []byte(config), 0o644); err != nil {
			t.Fatal(err)
		}
		return lull(t, "daemon", "--state-dir", filepath.Join(dir, "state"), "check", filepath.Join(dir, "lull.yaml"))
	}
	const targets = "targets:\n  - {name: a, process: checked}\n  - {name: b, unit: no-such-unit}\n  - {name: c, container: no-such-container}\n"
	said := check(targets + "jobs: [{name: j, every: 1h, command: [touch, " + dir + "/ran]}]").want(0).stdout
	for _, text := range []string{"is valid", "target a: 1 process", `"no-such-unit.service" is not running`, "no-such-container", "job j: can start"} {
		if !strings.Contains(said, text) {
			t.Errorf("it does not say %q:\n%s", text, said)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("it left %v", entries)
	}
	check(targets+"  - {name: d, unit: x, container: y}").want(2, "lull.yaml:5:", "exactly one")
	for _, job := range []string{"command: [no-such-program]", "command: [true], user: no-such-user", "command: [true], dir: /no-such-folder"} {
		if said := check("jobs: [{name: j, every: 1h, " + job + "}]").want(1).stdout; !strings.Contains(said, "no-such-") {
			t.Errorf("%s: %s", job, said)
		}
	}
	lull(t, "daemon", "check").want(2, "name the one file")
}

func TestAnAbsentUnitOrContainerIsRefused(t *testing.T) {
	for _, command := range []string{"attach", "top"} {
		lull(t, command, "--unit", "no-such-unit").want(2, "is not running")
		lull(t, command, "--container", "no-such-container").want(2, "no-such-container")
		lull(t, command, "--unit", "").want(2, "needs a name")
		lull(t, command, "--cgroup", "").want(2)
		lull(t, command, "--unit", "a", "--container", "b").want(2, "choose one")
	}
}
