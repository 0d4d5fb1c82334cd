//go:build !linux

package guest

import "os/exec"

func runTied(cmd *exec.Cmd) error { return cmd.Run() }
