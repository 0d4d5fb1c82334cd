//go:build linux

package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"lull/internal/experiment/probe"
	"lull/internal/experiment/workload"
	"lull/recording"
)

func init() { commands = append(commands, newProbe) }

func newProbe(con *console) *cobra.Command {
	plan := probe.Probe{Size: workload.DefaultSize}
	work := pflag.NewFlagSet("probe", pflag.ContinueOnError)
	work.DurationVar(&plan.Duration, "duration", probe.DefaultDuration, "take about this long in all")
	work.Var(&sizeFlag{bytes: &plan.Size}, "size", "the most bytes that a step covers (default 512MiB)")
	work.StringVar(&plan.Scratch, "scratch", "", "time raw writes on this block `DEVICE`, destroying its data")
	builtin := builtinFlags{work: work}
	cmd := &cobra.Command{
		Use:   "probe [flags] PATH",
		Short: "Find the layer at which a disk's throughput is lost",
		Long: `Find the layer at which a disk's throughput is lost, with no good run to compare with.

Each step changes one thing: the raw device, direct I/O, the page cache, the
size of a block, the depth of the queue, mlockall. In a folder, Lull works on
files of its own and removes them. An existing file or device is only read.`,
		Example: `  # Run every step, in about a minute
  sudo lull probe /mnt/data

  # Compare two kernels step by step, with raw writes to a spare device
  sudo lull probe /mnt/data --scratch /dev/sdx -o old.lull
  sudo lull probe /mnt/data --scratch /dev/sdx -o new.lull
  lull diff old.lull new.lull`,
		Args: wantPath,
		RunE: func(cmd *cobra.Command, args []string) error {
			plan.Path = args[0]
			if err := builtin.refuseZeros("duration"); err != nil {
				return err
			}
			if err := plan.Check(); err != nil {
				return err
			}
			if reporter := recorderAbove(cmd); reporter != nil {
				return builtin.perform(cmd.Context(), reporter, plan.Run)
			}
			if builtin.flags.quiet {
				return builtin.record(con, cmd, plan.Path, nil)
			}
			fmt.Fprintf(con.err, "lull: probing for about %v\n", plan.Duration)
			return builtin.record(con, cmd, plan.Path, announceRounds(con))
		},
	}
	builtin.register(cmd)
	return cmd
}

// announceRounds gives a log the progress that a terminal gets from the recorder's live line.
func announceRounds(con *console) func(*recording.Run, *recording.Slice) {
	if file, isFile := con.err.(*os.File); isFile && term.IsTerminal(int(file.Fd())) {
		return nil
	}
	announced := 0
	return func(run *recording.Run, _ *recording.Slice) {
		if round := probe.Round(run); round > announced {
			announced = round
			fmt.Fprintf(con.err, "lull: round %d of %d\n", round, probe.Rounds)
		}
	}
}
