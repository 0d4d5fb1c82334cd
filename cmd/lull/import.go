package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"lull/internal/importer"
	"lull/recording"
)

func init() { commands = append(commands, newImport) }

func newImport(con *console) *cobra.Command {
	var (
		asJSON bool
		output string
	)
	cmd := &cobra.Command{
		Use:   "import [--json] [-o OUT] FILE...",
		Short: "Read the output of a benchmark, a monitor or a profiler",
		Long: `Import shows what Lull reads in other tools' output, and can combine several
files into one recording. It knows these by their content, even within a mail,
a web page or a log. The file "-" is standard input.

  Benchmarks  dd, time, fio, iozone, bonnie, bonnie++, hdparm -tT, sysbench
              fileio, YABS, pg_test_fsync, rsync --progress
  Monitors    iostat, vmstat, top
  Profiles    perf script, perf report, perf top, strace -c, gprof, pprof,
              folded stacks, hung tasks, SysRq-W, /proc/PID/stack

The commands report, diff and export take such files directly.`,
		Example: `  # See what is read in a mail
  lull import mail.txt

  # Combine a dd line, its time and a profile
  lull import -o slow.lull dd.txt time.txt gprof.txt

  # Keep a perf profile as a recording
  perf script | lull import -o cpu.lull -`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, paths []string) error {
			var set importer.Set
			for _, path := range paths {
				if sameFile(path, output) {
					return fmt.Errorf("the output %q is also an input", output)
				}
				if err := importFile(&set, path, con.in); err != nil {
					return err
				}
			}
			if output != "" {
				if err := recording.WriteFile(output, set.Recording()); err != nil {
					return err
				}
			}
			if !asJSON {
				return set.Summary().WriteText(con.out)
			}
			encoder := json.NewEncoder(con.out)
			encoder.SetIndent("", "  ")
			encoder.SetEscapeHTML(false)
			return encoder.Encode(set.Summary())
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "write JSON, with rates in bytes per second and times in seconds")
	cmd.Flags().StringVarP(&output, "output", "o", "", "save a recording as `OUT`")
	return cmd
}

func importFile(set *importer.Set, path string, stdin io.Reader) error {
	if path == "-" {
		return set.Add("standard input", stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("cannot open %q: %w", path, errors.Unwrap(err))
	}
	defer file.Close()
	return set.Add(path, file)
}
