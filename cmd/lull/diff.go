package main

import (
	"errors"

	"github.com/spf13/cobra"

	"lull/analyze"
	"lull/internal/render"
)

func init() { commands = append(commands, newDiffCommand) }

func newDiffCommand(con *console) *cobra.Command {
	var input inputFlags
	var output outputFlags
	var gate gateFlags
	cmd := &cobra.Command{
		Use:   "diff [flags] BASE [NEW]",
		Short: "Explain the change in throughput between two recordings",
		Long: `Explain the change in throughput between two recordings, or between two parts of
one. A file may also hold the output of any tool that "lull import" reads; - is
standard input.`,
		Example: `  # Say what was lost, and to what
  lull diff good.lull bad.lull

  # Compare a good and a bad stretch of one recording
  lull diff --base-to 10s --new-from 30s run.lull

  # Fail a CI job on a loss of over 10%, and write a comment for the pull request
  lull diff --fail-if-slower 10 --format markdown baseline.lull new.lull`,
		Args: wantFiles(2),
		RunE: withPrintableErrors(func(paths []string) error {
			in, err := input.load(con, paths, true)
			if err != nil {
				return err
			}
			if len(paths) == 1 && !in.twoSided() {
				return errors.New("give a second file, or pick two parts of this one with the --base-* and --new-* flags")
			}
			diff, err := analyze.Compare(in.base, in.next, in.options)
			if err != nil {
				return err
			}
			if err := render.Diff(con.out, diff, output.options(con.out)); err != nil {
				return err
			}
			return gate.judge(con, diff)
		}),
	}
	input.register(cmd)
	input.registerSides(cmd)
	output.register(cmd)
	gate.register(cmd)
	return cmd
}
