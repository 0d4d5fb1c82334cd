//go:build linux

package live

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"

	"lull/internal/tunable"
)

var memoryInVersion1 = regexp.MustCompile(`(?m)^\d+:([^:]*,)?memory[,:]`)

// checkReversible fails if a trial would leave something behind on this machine, which no write takes back.
func (s Setting) checkReversible(present string) error {
	switch {
	case s.name == "vm.swappiness" && memoryInVersion1.MatchString(fileText("/proc/self/cgroup")):
		return tunable.Irreversible("under cgroup version 1 it does not reach the cgroups that exist, and those that are made meanwhile keep it")
	case s.name == "scheduler" && present == "bfq":
		if file := bfqWeightOf(fileText(filepath.Dir(filepath.Dir(s.cell.Path)) + "/dev")); file != "" {
			return tunable.Irreversible(fmt.Sprintf("leaving bfq drops the disk's weight in %s", file))
		}
	}
	return tunable.CheckReversible(s.name)
}

// bfqWeightOf returns a cgroup's file that holds a weight for the disk with a number, or "".
func bfqWeightOf(device string) (file string) {
	_ = filepath.WalkDir("/sys/fs/cgroup", func(path string, _ fs.DirEntry, _ error) error {
		if name := filepath.Base(path); (name == "io.bfq.weight" || name == "blkio.bfq.weight_device") && strings.Contains(fileText(path), "\n"+device+" ") {
			file = path
			return fs.SkipAll
		}
		return nil
	})
	return file
}
