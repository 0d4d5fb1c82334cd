//go:build linux

package collector

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// find returns the program that execvp would run for a name, from the folder dir.
func find(name, dir string, env []string) (string, error) {
	if strings.Contains(name, "/") {
		return name, runnable(within(dir, name))
	}
	path := "/usr/local/bin:/bin:/usr/bin"
	for _, entry := range env {
		if value, found := strings.CutPrefix(entry, "PATH="); found {
			path = value
		}
	}
	failure := errNotOnPath
	for folder := range strings.SplitSeq(path, ":") {
		candidate := cmp.Or(folder, ".") + "/" + name
		if info, err := os.Stat(within(dir, candidate)); err != nil || info.IsDir() {
			continue
		}
		if failure = runnable(within(dir, candidate)); failure == nil {
			return candidate, nil
		}
	}
	return "", failure
}

func runnable(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return errors.Unwrap(err)
	}
	if info.IsDir() {
		return unix.EISDIR
	}
	return unix.Faccessat(unix.AT_FDCWD, path, unix.X_OK, unix.AT_EACCESS)
}

func within(dir, path string) string {
	if dir == "" || filepath.IsAbs(path) {
		return path
	}
	return dir + "/" + path
}

// binary tells a program for another machine from a script that lacks its first line.
func binary(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head := make([]byte, 80)
	n, _ := file.Read(head)
	return bytes.IndexByte(head[:n], 0) >= 0
}
