package main

import (
	"github.com/spf13/cobra"
)

func init() { commands = append(commands, newReportCommand) }

func newReportCommand(con *console) *cobra.Command {
	var input inputFlags
	var output outputFlags
	cmd := &cobra.Command{
		Use:   "report [flags] FILE",
		Short: "Explain what limits one recording",
		Long: `Explain what limits one recording. FILE may also hold the output of dd, fio or
any other tool that "lull import" reads; - is standard input.`,
		Example: `  # Say where the time went
  lull report run.lull

  # List functions as gprof does, with idle time as a row
  lull report --flat run.lull

  # Look at one stretch, in a form that can be posted in public
  lull report --from 10s --to 20s --redact --format markdown run.lull`,
		Args: wantFiles(1),
		RunE: withPrintableErrors(func(paths []string) error {
			in, err := input.load(con, paths, false)
			if err != nil {
				return err
			}
			return writeReport(con.out, in.base, in.options, output.options(con.out))
		}),
	}
	input.register(cmd)
	output.register(cmd)
	cmd.Flags().BoolVar(&output.detail.Flat, "flat", false, "list more functions, by their own time on a CPU or in a wait")
	cmd.Flags().BoolVar(&output.detail.Threads, "threads", false, "list each thread's ledger and the chain of waits")
	return cmd
}
