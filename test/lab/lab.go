//go:build linux

// Package lab makes disposable disks, cgroups and neighbours, for tests of slowdowns whose cause is known.
// It touches only what it made, and undoes that when the test ends.
package lab

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"lull/test/lab/need"
)

// Sizes in bytes.
const (
	KiB = 1 << 10
	MiB = 1 << 20
)

// Dir returns a temporary folder that every user may read. It is in /var/tmp, since /tmp is often in memory.
func Dir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("/var/tmp", "lull-lab-")
	check(t, err)
	undo(t, func() error { return os.RemoveAll(dir) })
	check(t, os.Chmod(dir, 0o755))
	return dir
}

// Run runs a program that must exist and succeed, and returns its standard output, trimmed.
func Run(t testing.TB, argv ...string) string {
	t.Helper()
	need.Program(t, argv[0])
	output, err := run(exec.Command(argv[0], argv[1:]...))
	check(t, err)
	return output
}

// Binary returns the path of a static lull: $LULL_BINARY, or else one that is built once for this process.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := binary()
	check(t, err)
	return path
}

var binary = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("LULL_BINARY"); path != "" {
		return path, nil
	}
	list := exec.Command("go", "list", "-m", "-f", "{{.Dir}}")
	list.Dir = packageDir
	root, err := run(list)
	if err != nil {
		return "", err
	}
	// At a fixed path, go skips the link when nothing has changed.
	path := filepath.Join(root, ".cache", "lull")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", path, "./cmd/lull")
	build.Dir, build.Env = root, append(os.Environ(), "CGO_ENABLED=0")
	_, err = run(build)
	return path, err
})

// packageDir is read before any test can leave it.
var packageDir, _ = os.Getwd()

func run(cmd *exec.Cmd) (string, error) {
	var complaints strings.Builder
	cmd.Stderr = &complaints
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", cmd, err, &complaints)
	}
	return strings.TrimSpace(string(output)), nil
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// undo retries a clean-up for a while, since the kernel lets go of mounts and cgroups a little after their last user ends.
func undo(t testing.TB, step func() error) {
	t.Helper()
	t.Cleanup(func() {
		if err := eventually(step); err != nil {
			t.Errorf("cleaning up: %v", err)
		}
	})
}

func eventually(step func() error) error {
	deadline := time.Now().Add(10 * time.Second)
	for {
		if err := step(); err == nil || time.Now().After(deadline) {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func read(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return strings.TrimSpace(string(content))
}

// write changes a file of the kernel's, and never creates one.
func write(path string, value any) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = fmt.Fprint(file, value)
	return err
}
