package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"lull/analyze"
	"lull/internal/render"
	"lull/internal/text/shell"
)

func init() { commands = append(commands, newDiffCommand) }

func newDiffCommand(con *console) *cobra.Command {
	var input inputFlags
	var output outputFlags
	var past pastFlags
	var gate gateFlags
	cmd := &cobra.Command{
		Use:   "diff [flags] (BASE [NEW] | --base-at TIME --new-at TIME)",
		Short: "Explain the change in throughput or latency between two recordings",
		Long: `Explain the change in throughput or latency between two recordings, or between
two parts of one. A file may also hold the output of any tool that "lull import"
reads; - is standard input. A mail with the results of two systems is enough by
itself.`,
		Example: `  # Say what was lost, and to what
  lull diff good.lull bad.lull

  # Compare a good and a bad part of one recording
  lull diff --base-to 10s --new-from 30s run.lull

  # Compare two minutes of the daemon's history
  sudo lull diff --base-at 'yesterday 03:15' --new-at 03:15 --process nginx

  # Fail a CI job on a loss of over 10%, and write a comment for the pull request
  lull diff --fail-if-slower 10 --format markdown baseline.lull new.lull`,
		Args: past.orFiles(2),
		RunE: withPrintableErrors(func(paths []string) error {
			in, err := past.load(con, &input, paths, true)
			if err != nil {
				return err
			}
			diff, err := in.compare(paths)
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
	past.register(cmd, true)
	output.register(cmd)
	gate.register(cmd)
	return cmd
}

// compare finds the two sides itself if there is one file and no flag picks them. Where it cannot, the error offers a command.
func (in *inputs) compare(paths []string) (*analyze.Diff, error) {
	if len(paths) != 1 || in.twoSided() {
		return analyze.Compare(in.base, in.next, in.options)
	}
	if diff := analyze.CompareWithin(in.base, in.options); diff != nil {
		return diff, nil
	}
	const most = 20
	kind, names := "label", slices.DeleteFunc(runLabels(in.base), func(label string) bool { return label == "" })
	if len(names) < 2 && len(in.base.Runs) > 0 {
		kind, names = "phase", nil
		for _, phase := range in.base.Runs[0].Phases {
			if phase.Unmeasured == "" && len(names) < most && !slices.Contains(names, phase.Name) {
				names = append(names, phase.Name)
			}
		}
	}
	if len(names) < 2 {
		return nil, errors.New("give a second file, or pick two parts of this one with the --base-* and --new-* flags")
	}
	return nil, fmt.Errorf("give a second file, or pick two of the %ss %q, as in: lull diff --base-%[1]s %[3]s --new-%[1]s %[4]s %[5]s",
		kind, names[:min(len(names), most)], shell.Quote(names[0]), shell.Quote(names[1]), shell.Quote(paths[0]))
}
