//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"lull/internal/render"
	"lull/internal/top"
	"lull/internal/top/screen"
)

func init() { commands = append(commands, newTop) }

func newTop(con *console) *cobra.Command {
	var flags targetFlags
	var monitor top.Monitor
	var asJSON bool
	var count int
	cmd := &cobra.Command{
		Use:   "top [--pid P | --cgroup PATH | --unit NAME | --container NAME] [flags]",
		Short: "Show live what is losing time, and why",
		Long: `Show each process, unit or container that is losing time, with the root of the loss, once a second.
Those that only wait for work are left out. Press ? for the keys.

With --count or --json, or into a pipe, it prints one refresh after another.`,
		Example: `  # Watch the machine
  sudo lull top

  # Print one screen, for a bug report
  sudo lull top --count 1

  # Follow a service from a script, for a minute
  sudo lull top --unit nginx --json --count 60`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			target, given, err := flags.target(cmd)
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("count") && count <= 0 {
				return fmt.Errorf("--count must be above zero, not %d", count)
			}
			target.All = given == 0
			monitor.Target = target
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
			defer stop()
			if out, isFile := con.out.(*os.File); isFile && term.IsTerminal(int(out.Fd())) && !asJSON && count == 0 && os.Getenv("TERM") != "dumb" {
				return screen.Run(ctx, &monitor, render.WantsColor(out))
			}
			if err = monitor.Run(ctx, printSnapshots(con.out, asJSON, count)); errors.Is(err, errEnough) {
				return nil
			}
			return err
		},
	}
	flags.add(cmd, "show only")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a line of JSON for each refresh")
	cmd.Flags().IntVarP(&count, "count", "n", 0, "print `N` refreshes and stop")
	cmd.Flags().StringVar((*string)(&monitor.Tier), "tier", "", "record with `TIER`: ebpf, perf or proc (default: the best that works)")
	return cmd
}

var errEnough = errors.New("all refreshes have been printed")

func printSnapshots(out io.Writer, asJSON bool, count int) func(*top.Snapshot) error {
	separator := ""
	return func(snapshot *top.Snapshot) (err error) {
		if asJSON {
			err = writeJSONLine(out, snapshot)
		} else {
			_, err = io.WriteString(out, separator+screen.Text(snapshot, 80))
		}
		if count, separator = count-1, "\n"; count == 0 && err == nil {
			return errEnough
		}
		return err
	}
}

func writeJSONLine(out io.Writer, value any) error {
	var indented, line bytes.Buffer
	if err := errors.Join(render.WriteJSON(&indented, value), json.Compact(&line, indented.Bytes())); err != nil {
		return err
	}
	_, err := fmt.Fprintln(out, &line)
	return err
}
