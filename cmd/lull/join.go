package main

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"lull/internal/join"
	"lull/internal/text/plain"
	"lull/recording"
)

func init() { commands = append(commands, newJoinCommand) }

func newJoinCommand(con *console) *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:   "join -o OUT FILE FILE...",
		Short: "Join recordings of several machines, to follow requests across them",
		Long: `Join recordings that were made at the same time on several machines into one,
which report, diff and export take like any other. The first file's workload is
the subject, and its calls are followed to the servers in the others. Clocks
need not agree, and addresses may be translated on the way.`,
		Example: `  # Follow a web tier's requests into its database
  lull join -o all.lull web.lull db.lull
  lull report all.lull`,
		Args: cobra.MinimumNArgs(2),
		RunE: withPrintableErrors(func(paths []string) error {
			for i, path := range paths {
				if sameFile(path, output) {
					return fmt.Errorf("the output %q is also an input", output)
				} else if slices.ContainsFunc(paths[:i], func(earlier string) bool { return sameFile(earlier, path) }) {
					return fmt.Errorf("%q is given twice", path)
				}
			}
			return joinFiles(con, paths, output)
		}),
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "write the joined recording to `OUT`")
	_ = cmd.MarkFlagRequired("output") // it was just defined
	return cmd
}

func joinFiles(con *console, paths []string, output string) error {
	debug.SetGCPercent(400) // nearly all that is allocated stays in use
	runs, err := readRuns(con, paths)
	if err != nil {
		return err
	}
	joined, parts, err := join.Runs(runs[0].Run, runs[1:])
	if err != nil {
		return fmt.Errorf("nothing can be joined to %s, since %w", paths[0], err)
	}
	for i, part := range parts {
		fmt.Fprintln(con.err, plain.Text(fmt.Sprintf("%s: %s", paths[i+1], part)))
	}
	if !slices.ContainsFunc(parts, func(p join.Part) bool { return p.Problem == nil }) {
		return fmt.Errorf("nothing could be joined to %s, which must be the recording of the machine that calls the others", paths[0])
	}
	return recording.WriteFile(output, &recording.Recording{Runs: []*recording.Run{joined}})
}

// readRuns reads files of one run each, side by side.
func readRuns(con *console, paths []string) ([]join.Other, error) {
	read, failures := make([]*recording.Recording, len(paths)), make([]error, len(paths))
	var readers sync.WaitGroup
	for i, path := range paths {
		readers.Go(func() { read[i], failures[i] = recording.ReadFile(path) })
	}
	readers.Wait()
	if err := cmp.Or(failures...); err != nil {
		return nil, err
	}
	var runs []join.Other
	for i, rec := range read {
		if len(rec.Runs) != 1 {
			return nil, fmt.Errorf("%s has %d runs, and only a recording of one can be joined", paths[i], len(rec.Runs))
		}
		for _, warning := range rec.Warnings {
			fmt.Fprintln(con.err, plain.Text("lull: warning: "+paths[i]+": "+warning))
		}
		runs = append(runs, join.Other{Run: rec.Runs[0]})
	}
	return runs, nil
}
