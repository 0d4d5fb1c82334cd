//go:build linux

package main

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"lull/internal/daemon"
	"lull/internal/daemon/client"
)

func init() { commands = append(commands, newDaemon) }

// A remote is the daemon that a subcommand talks to.
type remote struct {
	*console
	stateDir, socket string
}

func (r *remote) socketPath() string     { return cmp.Or(r.socket, filepath.Join(r.stateDir, "lull.sock")) }
func (r *remote) client() *client.Client { return client.New(r.socketPath()) }

func newDaemon(con *console) *cobra.Command {
	r := &remote{console: con}
	options := daemon.Options{Version: version}
	cmd := &cobra.Command{
		Use:   "daemon [flags]",
		Short: "Watch the machine, catch slowdowns and run jobs",
		Long: `Watch the machine and the configured targets, explain each slowdown, run jobs one
at a time, and serve metrics and profiles. The subcommands but check talk to a daemon that is running.

It logs JSON to standard error, reloads on SIGHUP and stops on SIGTERM.`,
		Example: `  # Watch the machine, and serve Prometheus and browsers on loopback
  sudo lull daemon --state-dir /var/lib/lull --listen 127.0.0.1:9655

  # Ask it what it has caught
  sudo lull daemon incidents`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGTERM, os.Interrupt)
			defer stop()
			context.AfterFunc(ctx, stop) // a second signal then ends it at once
			reload := make(chan os.Signal, 1)
			signal.Notify(reload, syscall.SIGHUP)
			defer signal.Stop(reload)
			if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
				daemon.HoldMemory()
			}
			level := min(con.log.GetLevel(), zerolog.InfoLevel)
			options.Log = zerolog.New(zerolog.SyncWriter(con.err)).Level(level).With().Timestamp().Logger()
			options.StateDir, options.Socket, options.Reload = r.stateDir, r.socketPath(), reload
			return daemon.Run(ctx, options)
		},
	}
	cmd.PersistentFlags().StringVar(&r.stateDir, "state-dir", usualStateDir, "the `DIR` of the history, the recordings, the socket and the token")
	cmd.PersistentFlags().StringVar(&r.socket, "socket", "", "the `PATH` of the Unix socket (default DIR/lull.sock)")
	cmd.Flags().StringVar(&options.Listen, "listen", "", "also serve, read-only, on the TCP address `ADDR`")
	cmd.Flags().StringVar(&options.Config, "config", "", "read targets, jobs and settings from the YAML `FILE`")
	cmd.Flags().Var((*budgetFlag)(&options.Budget), "budget", "let Lull's hooks take this many percent of the busiest CPU, whatever the configuration says (default 1)")
	cmd.Flags().StringVar(&options.TLSCert, "tls-cert", "", "serve TLS with the certificate in `FILE`")
	cmd.Flags().StringVar(&options.TLSKey, "tls-key", "", "the `FILE` with the certificate's key")
	cmd.AddCommand(r.lists()...)
	cmd.AddCommand(r.submit(), r.wait(), r.cancel(), r.save(), r.fetch(), r.profile(), r.compare())
	cmd.AddCommand(r.changes()...)
	cmd.AddCommand(newDaemonCheck(con))
	return cmd
}

// talking gives a subcommand its body. The daemon's errors may quote names from the machine.
func (r *remote) talking(cmd *cobra.Command, run func(c *client.Client, args []string) error) *cobra.Command {
	cmd.RunE = withPrintableErrors(func(args []string) error { return run(r.client(), args) })
	return cmd
}
