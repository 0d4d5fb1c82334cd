//go:build linux

package main

import (
	"io"
	"net/http"

	"github.com/spf13/cobra"

	"lull/internal/daemon/client"
	"lull/internal/render"
)

func (r *remote) lists() []*cobra.Command {
	return []*cobra.Command{
		listing(r, "status", "Show the daemon's version, tier and health", client.WriteStatus),
		listing(r, "targets", "Show each target's throughput and where its time goes", client.WriteTargets),
		listing(r, "incidents", "List the slowdowns that the daemon has caught", client.WriteIncidents),
		listing(r, "jobs", "List the daemon's jobs", client.WriteJobs),
		listing(r, "recordings", "List the daemon's recordings", client.WriteRecordings),
	}
}

// listing makes the command that shows the route of the same name.
func listing[T any](r *remote, name, short string, write func(io.Writer, T) error) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, Example: "  # " + short + "\n  sudo lull daemon " + name}
	asJSON := cmd.Flags().Bool("json", false, "write JSON")
	return r.talking(cmd, func(c *client.Client, _ []string) error {
		value, err := client.Call[T](cmd.Context(), c, http.MethodGet, client.Path(name), nil)
		if err != nil {
			return err
		}
		if *asJSON {
			return render.WriteJSON(r.out, value)
		}
		return write(r.out, value)
	})
}
