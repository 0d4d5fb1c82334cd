//go:build linux

package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
)

func init() { commands = append(commands, newAttach) }

func newAttach(con *console) *cobra.Command {
	var flags recordFlags
	var chosen targetFlags
	var all bool
	var duration time.Duration
	cmd := &cobra.Command{
		Use:   "attach (--pid P | --cgroup PATH | --unit NAME | --container NAME | --all) [flags]",
		Short: "Record processes that are already running",
		Long: `Record processes that are already running, and say on standard error where their time went.

It ends at Ctrl-C, after --duration, or when the process and its descendants have exited.`,
		Example: `  # Watch a process and its descendants for half a minute
  sudo lull attach --pid 1234 --duration 30s -o slow.lull

  # Watch a service until Ctrl-C
  sudo lull attach --unit nginx

  # Watch a container, by its name or id
  sudo lull attach --container db --duration 30s

  # Watch the whole machine
  sudo lull attach --all --duration 10s`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			target, given, err := chosen.target(cmd)
			switch target.All, target.Duration = all, duration; {
			case err != nil:
				return err
			case given == 0 && !all:
				return errors.New("say what to attach to, with --pid, --cgroup, --unit, --container or --all")
			case cmd.Flags().Changed("duration") && duration <= 0:
				return fmt.Errorf("--duration must be above zero, not %v", duration)
			}
			rec, err := flags.open(con)
			if err != nil {
				return err
			}
			run, err := rec.Attach(cmd.Context(), "lull: Ctrl-C to stop,", target)
			if err = cmp.Or(err, flags.finish(con, rec)); err != nil && run != nil {
				return exitError{statusFailed, err}
			}
			return err
		},
	}
	chosen.add(cmd, "record")
	cmd.Flags().BoolVar(&all, "all", false, "record every process")
	cmd.Flags().DurationVarP(&duration, "duration", "d", 0, "stop after this long, such as 30s")
	flags.add(cmd, "lull.lull")
	flags.addWorkload(cmd)
	flags.addWorkCommand(cmd)
	return cmd
}
