//go:build linux

package main

import (
	"io"
	"os"

	"github.com/spf13/cobra"

	"lull/cmd/lull/internal/doctor"
	"lull/collector"
	"lull/internal/experiment/prove/live"
	"lull/internal/render"
)

func init() { commands = append(commands, newDoctor) }

func newDoctor(con *console) *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Say which tiers work here, and how to enable the others",
		Long: `Doctor opens each tier as a recording would, and changes no setting.
It also shows any setting that a killed "lull prove" has left changed.
It exits with 0 if any tier works, and otherwise with 1.`,
		Example: `  # What can this user record?
  lull doctor

  # The tier that root would get
  sudo lull doctor --json | jq -r .best_tier`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			program, err := os.Executable()
			if err != nil { // there is no /proc, which the report will say
				program = os.Args[0]
			}
			report := doctor.Examine(doctor.ReadMachine(os.DirFS("/"), program), collector.TryTier)
			report.Checks = append(report.Checks, doctor.Leftovers(live.Leftovers())...)
			if asJSON {
				err = render.WriteJSON(con.out, report)
			} else {
				_, err = io.WriteString(con.out, report.Text())
			}
			if err != nil || report.Best == "" {
				return exitError{statusFailed, err}
			}
			return nil
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "write JSON")
	return command
}
