package client

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"lull/internal/daemon/api"
	"lull/internal/text/clock"
	"lull/internal/text/plain"
	"lull/internal/text/units"
)

func table[T any](w io.Writer, headings string, items []T, cells func(T) []string) error {
	aligned := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(aligned, strings.ReplaceAll(headings, " ", "\t"))
	for _, item := range items {
		row := cells(item)
		for i, cell := range row {
			row[i] = cmp.Or(plain.Text(cell), "-")
		}
		fmt.Fprintln(aligned, strings.Join(row, "\t"))
	}
	return aligned.Flush()
}

// history puts the newest last, next to the prompt.
func history[T any](newestFirst []T) []T {
	items := slices.Clone(newestFirst)
	slices.Reverse(items)
	return items
}

func when(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return clock.Text(t)
}

func verdict(diff *api.Verdict, otherwise string) string {
	if diff == nil {
		return otherwise
	}
	return strings.TrimSpace(fmt.Sprint(diff.Verdict, " ", units.Percent(diff.ThroughputChange), " ", diff.Cause))
}

// WriteStatus writes the status for a terminal, as the other Write functions do their lists.
func WriteStatus(w io.Writer, status api.Status) error {
	return table(w, "VERSION STARTED TIER LISTEN FLIGHT HISTORY STORE PROBLEM", []api.Status{status}, func(s api.Status) []string {
		problems := strings.Join(slices.DeleteFunc([]string{s.Problem, s.StoreProblem, s.Warning}, func(text string) bool { return text == "" }), "; ")
		return []string{s.Version, when(s.Started), string(s.Tier), s.Listen, units.Size(float64(s.FlightBytes)), units.Size(float64(s.HistoryBytes)), units.Size(float64(s.StoreBytes)), problems}
	})
}

// WriteTargets writes each target with its three largest causes.
func WriteTargets(w io.Writer, targets []api.Target) error {
	if len(targets) > 0 && targets[0].Warning != "" {
		defer fmt.Fprintf(w, "These may be wrong: %s.\n", plain.Text(targets[0].Warning))
	}
	return table(w, "TARGET STATE THROUGHPUT BASELINE TIME", targets, func(t api.Target) []string {
		var baseline string
		var causes []string
		judged := t.Judged()
		if judged.Baseline > 0 {
			baseline = units.Rate(judged.Baseline, judged.Unit)
		}
		for _, entry := range t.Ledger[:min(len(t.Ledger), 3)] {
			causes = append(causes, fmt.Sprint(entry.Cause, " ", units.Percent(entry.Share)))
		}
		return []string{t.Name, t.State, units.Rate(judged.Throughput, judged.Unit), baseline, strings.Join(causes, ", ")}
	})
}

// WriteIncidents writes a line for each incident.
func WriteIncidents(w io.Writer, incidents []api.Incident) error {
	return table(w, "INCIDENT TARGET BEGAN ENDED OUTCOME THROUGHPUT VERDICT", history(incidents), func(i api.Incident) []string {
		judged := i.Judged()
		fall := units.Rate(judged.Baseline, judged.Unit) + " -> " + units.Rate(judged.Throughput, judged.Unit)
		if judged.Mean > 0 && judged.BaselineMean > 0 {
			fall += ", each " + units.Seconds(judged.BaselineMean) + " -> " + units.Seconds(judged.Mean)
		}
		return []string{i.ID, i.Subject(), when(i.Began), when(i.Ended), cmp.Or(i.Outcome, "open"), fall, verdict(i.Diff, i.Error)}
	})
}

// WriteJobs writes a line for each job.
func WriteJobs(w io.Writer, jobs []api.Job) error {
	return table(w, "JOB NAME SUBMITTED STATE RESULT", history(jobs), func(j api.Job) []string {
		return []string{j.ID, j.Spec.Name, when(j.Submitted), j.State, verdict(j.Diff, j.Error)}
	})
}

// WriteRecordings writes a line for each recording.
func WriteRecordings(w io.Writer, recordings []api.Recording) error {
	return table(w, "RECORDING KIND NAME NOTE SIZE PINNED", history(recordings), func(r api.Recording) []string {
		return []string{r.ID, r.Kind, r.Name, r.Note, units.Size(float64(r.Bytes)), map[bool]string{true: "yes"}[r.Pinned]}
	})
}
