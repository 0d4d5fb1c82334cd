//go:build linux

package cases

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"lull/test/lab"
	"lull/test/lab/need"
)

const mib = lab.MiB

// pick returns the value for the slow side, or else for the healthy one.
func pick[T any](slow bool, healthy, faulty T) T {
	if slow {
		return faulty
	}
	return healthy
}

// command splits a line at its spaces.
func command(t *testing.T, format string, values ...any) []string {
	t.Helper()
	argv := strings.Fields(fmt.Sprintf(format, values...))
	need.Program(t, argv[0])
	return argv
}

func shell(format string, values ...any) []string {
	return words("sh", "-ec", fmt.Sprintf(format, values...))
}

// compile builds a program of testdata.
func compile(t *testing.T, name string) string {
	t.Helper()
	path := filepath.Join(lab.Dir(t), name)
	lab.Run(t, "gcc", "-O0", "-fno-omit-frame-pointer", "-pthread", "-o", path, "testdata/"+name+".c")
	return path
}

// cached makes a file that is in the page cache.
func cached(t *testing.T, size int64) string {
	t.Helper()
	path := lab.Disk(t, "ext4").File("data", size)
	lab.Warm(t, path)
	return path
}

// tree makes small files in ten to a folder, and returns the top folder. They are clean and cached.
func tree(t *testing.T, disk *lab.Volume, files, size int) string {
	t.Helper()
	top := filepath.Join(disk.Mount, "tree")
	for n := range files {
		dir := filepath.Join(top, fmt.Sprint(n/10))
		must(t, os.MkdirAll(dir, 0o755))
		write(t, filepath.Join(dir, fmt.Sprint(n)), strings.Repeat("lull", size/4))
	}
	lab.Run(t, "sync", "-f", top)
	return top
}

// remount empties the caches of one file system.
func remount(t *testing.T, disk *lab.Volume) {
	t.Helper()
	lab.Run(t, "umount", disk.Mount)
	lab.Run(t, "mount", disk.Device, disk.Mount)
}

// neighbour starts a program under another name, with the priority of the workload.
func neighbour(t *testing.T, name string, argv ...string) (pid int) {
	t.Helper()
	pid = lab.Neighbour(t, "sh", urgently(append(words(lab.Named(t, name, argv[0])), argv[1:]...)...)...)
	await(t, name, func() bool {
		comm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid)) // if it has ended, the wait runs out
		return string(comm) == name+"\n"
	})
	return pid
}

func awaitFile(t *testing.T, path string) {
	t.Helper()
	await(t, path, func() bool {
		_, err := os.Stat(path)
		return err == nil
	})
}

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	must(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
