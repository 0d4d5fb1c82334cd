//go:build linux && long

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"lull/test/lab"
	"lull/test/lab/need"
)

// threePhases sends no sync. Its middle phase has a block size to fill in.
const threePhases = `#!/bin/sh
# Revision %d
mark() { [ -z "$LULL_FD" ] || echo "$*" >&$LULL_FD; }
mark phase load;  dd if="$1" of=/dev/null bs=64k; sleep 0.3; mark work 1ops
mark phase index; dd if="$1" of=/dev/null bs=%s; sleep 0.1; mark work 1ops
mark phase query; sleep 0.3; mark work 1ops
`

func TestLongBisectFindsASlowedPhase(t *testing.T) {
	const commits, planted = 8, 5
	need.Program(t, "git")
	need.Program(t, "make")
	manual, err := os.ReadFile("../../docs/benchmarks.md")
	recipe := regexp.MustCompile(`(?m)^    (git bisect run .*)$`).FindSubmatch(manual)
	if recipe == nil {
		t.Fatalf("the manual has no recipe: %v", err)
	}
	folder, kept := t.TempDir(), t.TempDir()
	sh := func(script string) string {
		t.Helper()
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir = folder
		cmd.Env = append(os.Environ(), "PATH="+filepath.Dir(lab.Binary(t))+":"+os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=/dev/null", "LC_ALL=C")
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", script, err, output)
		}
		return string(output)
	}
	sh(`git init -q; git config user.name test; git config user.email test@localhost; head -c 8M /dev/zero >big.db
		printf 'app: app.sh\n\tinstall app.sh app\n.PHONY: app\n' >Makefile; git add Makefile`)
	for revision := 0; revision <= commits; revision++ {
		block := "64k"
		if revision >= planted {
			block = "128"
		}
		if err := os.WriteFile(filepath.Join(folder, "app.sh"), fmt.Appendf(nil, threePhases, revision, block), 0o644); err != nil {
			t.Fatal(err)
		}
		sh(fmt.Sprintf("git add app.sh; git commit -qm 'Revision %d'; git tag r%[1]d", revision))
	}
	sh("git checkout -q r0; make; cp app " + kept + "/good-app; git bisect start r8 r0")

	output := sh(strings.ReplaceAll(string(recipe[1]), "/tmp/", kept+"/"))
	t.Log(output)
	if want := strings.TrimSpace(sh(fmt.Sprint("git rev-parse r", planted))) + " is the first bad commit"; !strings.Contains(output, want) {
		t.Errorf("want %q", want)
	}
	if blamed := strings.Count(output, "lull: phase index is slower"); blamed == 0 || blamed != strings.Count(output, "lull: phase ") {
		t.Error("want the phase index blamed, and no other")
	}
}
