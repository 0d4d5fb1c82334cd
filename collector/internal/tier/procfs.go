//go:build linux

package tier

import (
	"errors"
	"os"
	"strconv"
)

// CheckProc returns an error unless the ids in /proc are this process's. With
// another namespace's, a source would describe the wrong processes.
func CheckProc() error {
	if self, err := os.Readlink("/proc/self"); err != nil || self != strconv.Itoa(os.Getpid()) {
		return errors.New("/proc is not mounted for this PID namespace")
	}
	return nil
}
