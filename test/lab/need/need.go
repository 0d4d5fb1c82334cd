// Package need lets a test state what it cannot run without.
package need

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
)

// Missing skips the test. Under CI it fails it, since there a skip would hide a gap.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("CI may not skip: %s", reason)
	}
	t.Skip(reason)
}

// Noisy skips a test that the state of the machine keeps from judging, under CI too.
func Noisy(t testing.TB, reason string) {
	t.Helper()
	list("SKIP " + t.Name() + ": " + reason)
	t.Skip(reason)
}

// Calm marks a test of real effects, which noise may keep from judging. CI fails if most of them skipped.
func Calm(t testing.TB) {
	t.Cleanup(func() {
		if !t.Skipped() {
			list("JUDGED " + t.Name())
		}
	})
}

// list adds a line to the file that LULL_UNJUDGED names, if there is one.
func list(line string) {
	if file, err := os.OpenFile(os.Getenv("LULL_UNJUDGED"), os.O_WRONLY|os.O_APPEND, 0); err == nil {
		fmt.Fprintln(file, line)
		file.Close()
	}
}

// Root requires the superuser.
func Root(t testing.TB) {
	t.Helper()
	if os.Geteuid() != 0 {
		Missing(t, "needs root")
	}
}

// Program requires a program on PATH, and returns its path.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, "needs the program "+name)
	}
	return path
}
