//go:build linux

package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"lull/analyze"
	"lull/recording"
)

func lull(args ...string) *exec.Cmd {
	cmd := exec.Command(cmp.Or(os.Getenv("LULL_BINARY"), "bin/lull"), args...)
	cmd.Stderr, cmd.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

// record attaches Lull to a server while a load runs, and returns what its report says of the requests.
func record(server *group, load func()) analyze.Requests {
	folder := must(os.MkdirTemp("", "lull-latency"))
	defer os.RemoveAll(folder)
	file := filepath.Join(folder, "server.lull")
	attach := lull("attach", "--quiet", "--budget", *budget, "--tier", string(recording.TierEBPF), "--pid", fmt.Sprint(server.members[0].Process.Pid), "-o", file)
	check(attach.Start())
	// The file can be reported on once it has a slice.
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(200 * time.Millisecond) {
		probe := lull("report", file)
		if probe.Stderr = nil; probe.Run() == nil {
			break
		}
		if time.Now().After(deadline) {
			check(os.ErrDeadlineExceeded)
		}
	}
	load()
	check(attach.Process.Signal(os.Interrupt))
	check(attach.Wait())
	var report struct{ Requests analyze.Requests }
	check(json.Unmarshal(must(lull("report", "--json", file).Output()), &report))
	return report.Requests
}
