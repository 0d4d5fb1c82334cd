//go:build linux

package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"lull/collector"
)

func init() { commands = append(commands, newAttach) }

func newAttach(con *console) *cobra.Command {
	var flags recordFlags
	var target collector.Target
	cmd := &cobra.Command{
		Use:   "attach (--pid P | --cgroup PATH | --all) [flags]",
		Short: "Record processes that are already running",
		Long: `Record processes that are already running, and say on standard error where their time went.

It ends at Ctrl-C, after --duration, or when the process and its descendants have exited.`,
		Example: `  # Watch a process and its descendants for half a minute
  sudo lull attach --pid 1234 --duration 30s -o slow.lull

  # Watch a service until Ctrl-C
  sudo lull attach --cgroup /system.slice/postgresql.service

  # Watch the whole machine
  sudo lull attach --all --duration 10s`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch given := cmd.Flags().Changed; {
			case !given("pid") && target.Cgroup == "" && !target.All:
				return errors.New("say what to attach to, with --pid, --cgroup or --all")
			case given("pid") && target.PID <= 0:
				return fmt.Errorf("--pid must be above zero, not %d", target.PID)
			case given("duration") && target.Duration <= 0:
				return fmt.Errorf("--duration must be above zero, not %v", target.Duration)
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
	cmd.Flags().IntVarP(&target.PID, "pid", "p", 0, "record process `P` and its descendants")
	cmd.Flags().StringVar(&target.Cgroup, "cgroup", "", "record the processes in the cgroup at `PATH` and below it")
	cmd.Flags().BoolVar(&target.All, "all", false, "record every process")
	cmd.Flags().DurationVarP(&target.Duration, "duration", "d", 0, "stop after this long, such as 30s")
	flags.add(cmd, "lull.lull")
	flags.addWorkload(cmd)
	return cmd
}
