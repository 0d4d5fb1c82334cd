//go:build linux

package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"lull/internal/experiment/workload"
	"lull/internal/text/plain"
	"lull/internal/text/units"
)

func init() { commands = append(commands, newBench) }

func newBench(con *console) *cobra.Command {
	var bench workload.Bench
	var phases string
	builtin := builtinFlags{work: benchFlags(&bench, &phases)}
	cmd := &cobra.Command{
		Use:   "bench [flags] PATH",
		Short: "Time writes and reads at a folder, file or device, and explain each",
		Long: `Time writes and reads at a folder, a file or a block device, and explain each phase.

Reads start cold, and a write's time includes its flush. In a folder, Lull works
on files of its own and removes them. An existing file or device is only read,
unless you add --overwrite.

The phases are write, rewrite, read, reread, random-read, random-write,
char-write, char-read, create-files, read-files and delete-files.`,
		Example: `  # Run every phase in a folder
  sudo lull bench /mnt/data

  # Read a device at random, with 32 requests in flight
  sudo lull bench /dev/nvme0n1 --phases random-read --direct --depth 32 --duration 10s

  # Save five runs, to compare with another kernel's
  sudo lull bench /mnt/data --repeat 5 -o old-kernel.lull`,
		Args: wantPath,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			bench.Path = args[0]
			if builtin.work.Changed("phases") {
				if bench.Phases, err = workload.ParsePhases(strings.Split(phases, ",")); err != nil {
					return err
				}
			}
			if builtin.repeat < 1 {
				return fmt.Errorf("--repeat must be 1 or more, not %d", builtin.repeat)
			}
			if err := builtin.refuseZeros("duration", "threads", "depth", "files"); err != nil {
				return err
			}
			warnings, err := bench.Check()
			if err != nil {
				return err
			}
			if reporter := recorderAbove(cmd); reporter != nil {
				return builtin.perform(cmd.Context(), reporter, bench.Run)
			}
			for _, warning := range warnings {
				fmt.Fprintln(con.err, "lull: warning:", plain.Text(warning))
			}
			return builtin.record(con, cmd, bench.Path, nil)
		},
	}
	builtin.register(cmd)
	cmd.Flags().IntVar(&builtin.repeat, "repeat", 1, "run the phases `N` times")
	return cmd
}

func benchFlags(b *workload.Bench, phases *string) *pflag.FlagSet {
	flags := pflag.NewFlagSet("bench", pflag.ContinueOnError)
	flags.StringVar(phases, "phases", "", "the `LIST` of phases, such as write,read (default: all that PATH allows)")
	flags.Var(&sizeFlag{bytes: &b.Size}, "size", "bytes that a phase covers (default: up to 512MiB, for at most 5s)")
	flags.DurationVar(&b.Duration, "duration", 0, "keep each phase going for this long")
	flags.Var(&sizeFlag{bytes: &b.BlockSize}, "block-size", "bytes in a request (default 1MiB; 4KiB for random and char phases)")
	flags.IntVar(&b.Threads, "threads", 1, "share the work among `N` threads")
	flags.IntVar(&b.Depth, "depth", 1, "keep `N` requests in flight on each thread")
	flags.StringVar(&b.Engine, "engine", "", "submit through `ENGINE`: sync, aio or io_uring (default: what --depth needs)")
	flags.BoolVar(&b.Direct, "direct", false, "bypass the page cache (O_DIRECT)")
	flags.StringVar(&b.Sync, "sync", workload.SyncEnd, "`WHEN` to flush: none, end or each")
	flags.StringVar(&b.Cache, "cache", workload.Cold, "the `STATE` of the cache as a phase starts: cold or warm")
	flags.BoolVar(&b.Mmap, "mmap", false, "copy to and from a mapping of the file")
	flags.BoolVar(&b.LockMemory, "mlockall", false, "lock the workload's own code and buffers in memory")
	flags.IntVar(&b.Files, "files", workload.DefaultFiles, "make `N` small files")
	flags.BoolVar(&b.Overwrite, "overwrite", false, "write to an existing file or device, destroying its data")
	return flags
}

// A sizeFlag remembers how it was written, to be passed on in the same words.
type sizeFlag struct {
	bytes *int64
	text  string
}

func (*sizeFlag) Type() string     { return "SIZE" }
func (f *sizeFlag) String() string { return f.text }

func (f *sizeFlag) Set(text string) (err error) {
	f.text = text
	if *f.bytes, err = units.ParseSize(text); err == nil && *f.bytes == 0 {
		return errors.New("a size must be above 0")
	}
	return err
}
