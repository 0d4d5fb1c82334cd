//go:build linux

package doctor

import (
	"errors"
	"fmt"
	"io/fs"

	"lull/internal/experiment/prove/live"
	"lull/internal/text/shell"
)

// Leftovers gives a check for each setting that lull prove has changed and not put back. The error is of those that could not be read.
func Leftovers(all []live.Leftover, err error) (checks []Check) {
	const id = "prove"
	for _, left := range all {
		check := Check{id, StatusLimited, fmt.Sprintf("A lull prove that has not ended has %s at %s. It was %s.", left.Setting, left.Is, left.Was), nil}
		if !left.Running {
			check.Text = fmt.Sprintf("A trial left %s at %s. It was %s. Put that back, or forget it and keep the trial's value.", left.Setting, left.Is, left.Was)
			check.Fixes = []string{"lull prove --undo", "rm " + shell.Quote(left.File)}
		}
		checks = append(checks, check)
	}
	switch {
	case errors.Is(err, fs.ErrPermission):
		return append(checks, Check{id, StatusUnknown, "A trial of root's may have a setting changed. Only root can see which.", []string{"sudo lull doctor"}})
	case err != nil:
		return append(checks, Check{id, StatusUnknown, err.Error() + ".", nil})
	case checks == nil:
		return []Check{{id, StatusOK, "No trial has left a setting changed.", nil}}
	}
	return checks
}
