//go:build linux

package jobs

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"lull/internal/daemon/api"
)

// CanStart looks for a job's user, folder and program.
func CanStart(spec api.JobSpec) error {
	command, err := commandOf(spec)
	if err != nil {
		return err
	}
	if _, err := os.Stat(command.Dir); err != nil {
		return err
	}
	program := command.Args[0]
	if strings.Contains(program, "/") && !filepath.IsAbs(program) {
		program = filepath.Join(command.Dir, program)
	}
	_, err = exec.LookPath(program)
	return err
}
