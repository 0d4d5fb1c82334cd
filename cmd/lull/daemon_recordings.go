//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"lull/analyze"
	"lull/internal/daemon/api"
	"lull/internal/daemon/client"
	"lull/internal/experiment/recorder"
	"lull/internal/render"
)

func (r *remote) save() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "save [flags]",
		Short: "Save a part of the history as a recording, and print its id",
		Example: `  # Keep the last two minutes of the machine
  sudo lull daemon save --last 2m

  # Keep what a target did from ten to eight minutes ago, and fetch it
  sudo lull daemon save --target db --from 10m --to 8m -o good.lull`,
		Args: cobra.NoArgs,
	}
	var window api.Window
	flags := cmd.Flags()
	flags.StringVar(&window.Target, "target", api.Machine, "the target's `NAME`")
	flags.Var((*momentFlag)(&window.From), "last", "keep this much of the latest time (default 15m)")
	flags.Var((*momentFlag)(&window.From), "from", "begin this long ago, or at a time such as 03:15 or 'yesterday 14:05'")
	flags.Var((*momentFlag)(&window.To), "to", "end this long ago, or at such a time")
	out := flags.StringP("output", "o", "", "also write the recording to `FILE`")
	cmd.MarkFlagsMutuallyExclusive("last", "from")
	cmd.MarkFlagsMutuallyExclusive("last", "to")
	return r.talking(cmd, func(c *client.Client, _ []string) error {
		saved, err := client.Call[api.Recording](cmd.Context(), c, http.MethodPost, client.Path("recordings"), window)
		if err == nil && *out != "-" {
			_, err = fmt.Fprintln(r.out, saved.ID)
		}
		if err != nil || *out == "" {
			return err
		}
		return r.download(cmd.Context(), c, client.Path("recordings", saved.ID, "file"), *out, "")
	})
}

func (r *remote) fetch() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "fetch [flags] ID",
		Short:   "Copy a recording, or a job's, out of the daemon",
		Example: "  # Explain a job's recording\n  sudo lull daemon fetch -o - $job | lull report -",
		Args:    wantIDs(1),
	}
	out := cmd.Flags().StringP("output", "o", "", "write to `FILE`; - is standard output (default ID.lull)")
	return r.talking(cmd, func(c *client.Client, args []string) error {
		id, err := c.RecordingID(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		return r.download(cmd.Context(), c, client.Path("recordings", id, "file"), *out, args[0]+".lull")
	})
}

func (r *remote) profile() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "profile [flags] (wall | cpu | idle)",
		Short:   "Write a pprof profile of the next seconds",
		Example: "  # See what a target waits for\n  sudo lull daemon profile --target db idle\n  go tool pprof -top idle.pb.gz",
		Args:    cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs), ValidArgs: []string{"wall", "cpu", "idle"},
	}
	out := cmd.Flags().StringP("output", "o", "", "write to `FILE`; - is standard output (default KIND.pb.gz)")
	target := cmd.Flags().String("target", api.Machine, "the target's `NAME`")
	seconds := cmd.Flags().Int("seconds", 10, "profile `N` seconds")
	return r.talking(cmd, func(c *client.Client, args []string) error {
		query := url.Values{"target": {*target}, "seconds": {strconv.Itoa(*seconds)}}
		return r.download(cmd.Context(), c, "/pprof/"+args[0]+"?"+query.Encode(), *out, args[0]+".pb.gz")
	})
}

// download writes to the chosen path, or else to the usual one, where it keeps an earlier file as a recorder does.
func (r *remote) download(ctx context.Context, c *client.Client, route, chosen, usual string) error {
	path := cmp.Or(chosen, usual)
	if file, isFile := r.out.(*os.File); path == "-" && isFile && term.IsTerminal(int(file.Fd())) {
		return errors.New("the output is binary: send it to a file or a pipe")
	}
	body, err := c.Open(ctx, http.MethodGet, route, nil)
	if err != nil {
		return err
	}
	defer body.Close()
	if path == "-" {
		_, err = io.Copy(r.out, body)
		return err
	}
	content, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	if info, err := os.Stat(path); chosen == "" && err == nil && info.Mode().IsRegular() {
		if err := os.Rename(path, path+recorder.OlderSuffix); err != nil {
			return fmt.Errorf("cannot keep the earlier file: %w", err)
		}
	}
	// A recording holds command lines, and so is for its owner alone.
	if err := writeWhole(path, content, 0o600); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, cmp.Or(errors.Unwrap(err), err))
	}
	return nil
}

func (r *remote) compare() *cobra.Command {
	var output outputFlags
	var gate gateFlags
	cmd := &cobra.Command{
		Use:   "compare [flags] (BASE NEW | INCIDENT | JOB)",
		Short: "Explain an incident, a job against its baseline, or the change between two recordings",
		Example: `  # Explain an incident that lull daemon incidents lists
  sudo lull daemon compare $incident

  # Compare two jobs or recordings
  sudo lull daemon compare $before $after`,
		Args: wantIDs(2),
	}
	r.talking(cmd, func(c *client.Client, ids []string) (err error) {
		var ofNew analyze.Selection
		if len(ids) == 1 {
			if ids, ofNew, err = c.Sides(cmd.Context(), ids[0]); err != nil {
				return err
			}
		}
		diff, err := c.Compare(cmd.Context(), ids[0], ids[1], ofNew)
		if err == nil {
			err = render.Diff(r.out, diff, output.options(r.out))
		}
		if err != nil {
			return err
		}
		return gate.judge(r.console, diff)
	})
	output.register(cmd)
	gate.register(cmd)
	return cmd
}

// changes returns the commands that change one recording.
func (r *remote) changes() []*cobra.Command {
	change := func(name, short, method, suffix string) *cobra.Command {
		cmd := &cobra.Command{Use: name + " ID", Short: short, Args: wantIDs(1), Example: "  # ID is a recording's or a job's\n  sudo lull daemon " + name + " $id"}
		return r.talking(cmd, func(c *client.Client, args []string) error {
			id, err := c.RecordingID(cmd.Context(), args[0])
			if err == nil {
				_, err = client.Call[api.Recording](cmd.Context(), c, method, client.Path("recordings", id)+suffix, nil)
			}
			return err
		})
	}
	return []*cobra.Command{
		change("pin", "Keep a recording for good; a named job's becomes its baseline", http.MethodPut, "/pin"),
		change("unpin", "Let a pinned recording expire again", http.MethodDelete, "/pin"),
		change("remove", "Delete a recording that is not pinned", http.MethodDelete, ""),
	}
}
