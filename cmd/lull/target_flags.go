//go:build linux

package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"lull/collector"
	"lull/internal/locate"
)

// targetFlags choose processes that are already running.
type targetFlags struct {
	pid                     int
	cgroup, unit, container string
}

// add gives a command the flags. verb says what it does with the processes.
func (f *targetFlags) add(cmd *cobra.Command, verb string) {
	flags := cmd.Flags()
	flags.IntVarP(&f.pid, "pid", "p", 0, verb+" process `P` and its descendants")
	flags.StringVar(&f.cgroup, "cgroup", "", verb+" the processes in the cgroup at `PATH` and below it")
	flags.StringVarP(&f.unit, "unit", "u", "", verb+" the systemd unit `NAME`, through restarts")
	flags.StringVar(&f.container, "container", "", verb+" the container with this `NAME` or id, through restarts")
}

// target returns what was chosen, and how many of the flags were given.
func (f *targetFlags) target(cmd *cobra.Command) (target collector.Target, given int, err error) {
	for _, name := range []string{"pid", "cgroup", "unit", "container"} {
		if flag := cmd.Flags().Lookup(name); flag.Value.String() != "" && flag.Changed {
			given++
		} else if flag.Changed {
			return target, 0, fmt.Errorf("--%s needs a name", name)
		}
	}
	target = collector.Target{PID: f.pid, Cgroup: f.cgroup}
	var group *locate.Group
	switch {
	case cmd.Flags().Changed("pid") && f.pid <= 0:
		return target, given, fmt.Errorf("--pid must be above zero, not %d", f.pid)
	case given > 1:
		return target, given, errors.New("choose one thing to attach to, with --pid, --cgroup, --unit or --container")
	case f.unit != "":
		group = locate.Unit(f.unit)
	case f.container != "":
		group = locate.Container(f.container)
	default:
		return target, given, nil
	}
	return collector.Target{Name: group.Name, Find: group.Members}, given, group.Check()
}
