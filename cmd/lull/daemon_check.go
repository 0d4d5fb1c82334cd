//go:build linux

package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"lull/internal/daemon"
	"lull/internal/text/plain"
)

func newDaemonCheck(con *console) *cobra.Command {
	var path string
	cmd := &cobra.Command{
		Use:   "check FILE",
		Short: "Test a configuration without starting",
		Long: `Read a configuration as the daemon would, and say what its targets and jobs find on this machine.

The status is 2 if the daemon would refuse the file, and 1 if a job could not start. A target
that has no process is no fault, since the daemon waits for it.`,
		Example: `  # Test the file, and then have the daemon read it
  sudo lull daemon check /etc/lull.yaml && sudo systemctl reload lull`,
		Args: cobra.ArbitraryArgs,
		RunE: withPrintableErrors(func(args []string) error {
			if len(args) == 1 && path == "" {
				path = args[0]
			} else if len(args) > 0 || path == "" {
				return errors.New("name the one file to check, as in: lull daemon check /etc/lull.yaml")
			}
			items, err := daemon.Check(path)
			if err != nil {
				return err
			}
			fmt.Fprintf(con.out, "%s is valid.\n", plain.Text(path))
			for _, item := range items {
				if fmt.Fprintf(con.out, "  %s: %s\n", item.Name, plain.Text(item.Text)); item.Broken {
					err = exitError{statusFailed, errors.New("a job could not start")}
				}
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&path, "config", "", "the `FILE`, as it is given to the daemon")
	return cmd
}
