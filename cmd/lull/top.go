//go:build linux

package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"lull/internal/daemon/client"
	"lull/internal/live"
	"lull/internal/render"
	"lull/internal/top"
	"lull/internal/top/screen"
)

func init() { commands = append(commands, newTop) }

func newTop(con *console) *cobra.Command {
	var flags targetFlags
	var past pastFlags
	var settings live.Settings
	var process string
	var asJSON bool
	var count int
	cmd := &cobra.Command{
		Use:   "top [--pid P | --cgroup PATH | --unit NAME | --container NAME] [flags]",
		Short: "Show live what is losing time, and why",
		Long: `Show each process, unit or container that is losing time, with the root of the loss, once a second.
Those that only wait for work are left out. Press ? for the keys.

With --count or --json, or into a pipe, it prints one refresh after another.
If a daemon is running, it shows what that records, unless --tier or --budget says how to record.`,
		Example: `  # Watch the machine
  sudo lull top

  # Step through last night, a minute at a time
  sudo lull top --at 03:15
  # Print one screen, for a bug report
  sudo lull top --count 1

  # Follow a service from a script, for a minute
  sudo lull top --unit nginx --json --count 60`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("count") && count <= 0 {
				return fmt.Errorf("--count must be above zero, not %d", count)
			}
			source, err := topSource(cmd, &flags, &past, settings)
			if err != nil {
				return err
			}
			monitor := top.NewMonitor(source, topSubject(&flags, &past, process).Has)
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
			defer stop()
			if out, isFile := con.out.(*os.File); isFile && term.IsTerminal(int(out.Fd())) && !asJSON && count == 0 && os.Getenv("TERM") != "dumb" {
				return screen.Run(ctx, monitor, render.WantsColor(out))
			}
			if past.given() {
				count = max(count, 1)
			}
			write := printSnapshots(con.out, asJSON, count)
			if err = monitor.Run(ctx, func(snapshot *top.Snapshot) error {
				monitor.Steer(false, 1)
				return write(snapshot)
			}); errors.Is(err, errEnough) {
				return nil
			}
			return err
		},
	}
	flags.add(cmd, "show only")
	past.registerWindow(cmd)
	cmd.Flags().StringVar(&process, "process", "", "show only the processes with this `NAME`")
	cmd.Flags().StringVar(&past.target, "target", "", "with --at, show only the daemon's cgroup, unit or container target with this `NAME`")
	cmd.Flags().Var(&past.base, "at", "show the daemon's history from a time such as 03:15 or 'yesterday 14:05'")
	cmd.Flags().Var((*budgetFlag)(&settings.Budget), "budget", "let Lull's hooks take this many percent of the busiest CPU (default 3)")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a line of JSON for each refresh")
	cmd.Flags().IntVarP(&count, "count", "n", 0, "print `N` refreshes and stop")
	cmd.Flags().StringVar((*string)(&settings.Tier), "tier", "", "record with `TIER`: ebpf, perf or proc (default: the best that works)")
	return cmd
}

// topSubject is what to show of each window. In the present, the source itself keeps to the target flags.
func topSubject(flags *targetFlags, past *pastFlags, process string) live.Subject {
	if !past.given() {
		return past.subject(process, "")
	}
	subject := past.subject(process, strings.TrimPrefix(cmp.Or(flags.unit, flags.container, flags.cgroup), "/sys/fs/cgroup"))
	if flags.pid != 0 {
		subject = subject.And(live.OfProcess(strconv.Itoa(flags.pid)))
	}
	return subject
}

// topSource chooses among the daemon's history, its present and a recorder of top's own.
func topSource(cmd *cobra.Command, flags *targetFlags, past *pastFlags, settings live.Settings) (top.Source, error) {
	if past.given() {
		history, err := live.Stored(past.stateDir)
		return top.NewPast(history, time.Time(past.base), time.Duration(past.length)), err
	} else if cmd.Flags().Changed("for") || cmd.Flags().Changed("target") {
		return nil, errors.New("--for and --target go with --at")
	}
	target, given, err := flags.target(cmd)
	if target.All = given == 0; err != nil {
		return nil, err
	}
	if settings.Target = target; !cmd.Flags().Changed("tier") && !cmd.Flags().Changed("budget") {
		ctx, cancel := context.WithTimeout(cmd.Context(), 2*time.Second)
		defer cancel()
		daemon := client.New((&remote{stateDir: past.stateDir}).socketPath())
		// A daemon from before there was a history says nothing of its size.
		if status, err := client.Call[map[string]any](ctx, daemon, http.MethodGet, client.Path("status"), nil); err == nil && status["problem"] == nil && status["history_bytes"] != nil {
			return top.NewShared(daemon.Window, target)
		}
	}
	return top.NewRecorder(settings), nil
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
