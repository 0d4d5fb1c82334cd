//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"lull/analyze"
	"lull/internal/daemon/api"
	"lull/internal/daemon/client"
	"lull/internal/render"
	"lull/internal/text/plain"
)

func (r *remote) submit() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "submit [flags] -- COMMAND...",
		Short: "Queue a command or a benchmark, and print the job's id",
		Long: `Queue a command or a benchmark, and print the job's id.

The first run of a named job that succeeds is pinned as its baseline, and later runs are compared with it.`,
		Example: `  # Run a benchmark now, and again after an upgrade
  sudo lull daemon submit --name disk --wait --bench -- /mnt/data --phases write,read

  # Run a command as another user
  sudo lull daemon submit --user postgres --timeout 10m -- pgbench -T 60`,
	}
	var spec api.JobSpec
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.StringVar(&spec.Name, "name", "", "compare with the baseline of the job with this `NAME`")
	flags.StringVar(&spec.Baseline, "baseline", "", "compare with the recording or job `ID` instead")
	flags.StringVar(&spec.User, "user", "", "run as `USER`, a name or a number")
	flags.StringVar(&spec.Dir, "dir", ".", "run in `DIR`")
	flags.StringVar(&spec.Work, "work", "", "the `AMOUNT` of work, such as 16GiB or 5000ops (default: counted)")
	timeout := flags.Duration("timeout", api.DefaultTimeout, "stop the job after this long")
	bench := flags.Bool("bench", false, "take the arguments as those of lull bench")
	wait := flags.Bool("wait", false, "wait for the job, and explain it")
	return r.talking(cmd, func(c *client.Client, args []string) (err error) {
		if spec.TimeoutSeconds = timeout.Seconds(); *timeout <= 0 {
			return errors.New("--timeout must be above 0")
		}
		if spec.Command = args; *bench {
			spec.Command, spec.Bench = nil, args
		}
		if spec.Dir, err = filepath.Abs(spec.Dir); err == nil && spec.Baseline != "" {
			spec.Baseline, err = c.RecordingID(cmd.Context(), spec.Baseline)
		}
		if err != nil {
			return err
		}
		job, err := client.Call[api.Job](cmd.Context(), c, http.MethodPost, client.Path("jobs"), spec)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintln(r.out, job.ID); err != nil || !*wait {
			return err
		}
		return r.await(cmd.Context(), c, job.ID, false)
	})
}

func (r *remote) wait() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "wait [flags] JOB",
		Short:   "Wait for a job and explain it; the status is 1 unless it succeeded",
		Example: "  # Queue a job, and come back to it\n  job=$(sudo lull daemon submit -- ./load.sh)\n  sudo lull daemon wait $job",
		Args:    wantIDs(1),
	}
	asJSON := cmd.Flags().Bool("json", false, "write the job as JSON")
	return r.talking(cmd, func(c *client.Client, args []string) error { return r.await(cmd.Context(), c, args[0], *asJSON) })
}

func (r *remote) await(ctx context.Context, c *client.Client, id string, asJSON bool) error {
	job, err := c.Wait(ctx, id)
	if err != nil {
		return err
	}
	if asJSON {
		err = render.WriteJSON(r.out, job)
	} else {
		err = r.explainJob(ctx, c, job)
	}
	if err == nil && job.State != api.Succeeded {
		return exitError{statusFailed, errors.New(strings.TrimSuffix(fmt.Sprintf("job %s %s: %s", id, job.State, job.Error), ": "))}
	}
	return err
}

func (r *remote) explainJob(ctx context.Context, c *client.Client, job api.Job) error {
	for line := range strings.Lines(job.Output) {
		fmt.Fprintln(r.err, plain.Text(strings.TrimRight(line, "\r\n")))
	}
	options := render.Options{Color: render.WantsColor(r.out)}
	switch {
	case job.State != api.Succeeded:
		return nil
	case job.Diff != nil:
		diff, err := c.Compare(ctx, job.Baseline, job.Recording, analyze.Selection{})
		if err != nil {
			return err
		}
		return render.Diff(r.out, diff, options)
	case job.Error != "":
		fmt.Fprintln(r.err, "lull: warning:", plain.Text(job.Error))
	}
	rec, err := c.Recording(ctx, job.Recording)
	if err != nil {
		return err
	}
	report, err := analyze.Explain(rec, analyze.Options{})
	if err != nil {
		return err
	}
	return render.Report(r.out, report, options)
}

func (r *remote) cancel() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "cancel JOB",
		Short:   "Stop a job, or take it off the queue",
		Example: "  # Stop a job that lull daemon jobs lists\n  sudo lull daemon cancel $job",
		Args:    wantIDs(1),
	}
	return r.talking(cmd, func(c *client.Client, args []string) error {
		_, err := client.Call[api.Job](cmd.Context(), c, http.MethodPost, client.Path("jobs", args[0], "cancel"), nil)
		if err == nil {
			_, err = c.Wait(cmd.Context(), args[0])
		}
		return err
	})
}

// wantIDs checks the number of ids.
func wantIDs(most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 || len(args) > most || slices.Contains(args, "") {
			return fmt.Errorf("got the ids %q; usage: %s", args, cmd.UseLine())
		}
		return nil
	}
}
