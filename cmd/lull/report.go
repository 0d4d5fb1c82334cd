package main

import (
	"github.com/spf13/cobra"
)

func init() { commands = append(commands, newReportCommand) }

func newReportCommand(con *console) *cobra.Command {
	var input inputFlags
	var output outputFlags
	var past pastFlags
	cmd := &cobra.Command{
		Use:   "report [flags] (FILE | --at TIME)",
		Short: "Explain what limits one recording",
		Long: `Explain what limits one recording. FILE may also hold the output of dd, fio or
any other tool that "lull import" reads; - is standard input.`,
		Example: `  # Say where the time went
  lull report run.lull

  # List functions as gprof does, with idle time as a row
  lull report --flat run.lull

  # Ask the daemon's history about a minute of last night
  sudo lull report --at 03:15 --unit postgresql
  # Look at one part, in a form that can be posted in public
  lull report --from 10s --to 20s --redact --format markdown run.lull`,
		Args: past.orFiles(1),
		RunE: withPrintableErrors(func(paths []string) error {
			in, err := past.load(con, &input, paths, false)
			if err != nil {
				return err
			}
			return writeReport(con.out, in.base, in.options, output.options(con.out))
		}),
	}
	input.register(cmd)
	past.register(cmd, false)
	output.register(cmd)
	cmd.Flags().BoolVar(&output.detail.Flat, "flat", false, "list more functions, by their own time on a CPU or in a wait")
	cmd.Flags().BoolVar(&output.detail.Threads, "threads", false, "list each thread's ledger and the chain of waits")
	return cmd
}
