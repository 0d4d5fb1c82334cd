//go:build linux

package prove

import (
	"context"
	"errors"
	"fmt"
	"time"

	"lull/analyze"
	"lull/collector"
	"lull/internal/experiment/ab"
	"lull/internal/experiment/prove/live"
	"lull/internal/text/shell"
	"lull/recording"
)

// A Session is one use of lull prove: Plan, then Run, then Close.
type Session struct {
	// Command is run by Shell after Prepare. With none, Target is watched for its Duration at a time.
	Command []string
	Prepare ab.Script
	Target  collector.Target
	Shell   ab.Shell

	// Ideas are the user's own settings, and Difference compares a good recording with a bad one.
	// With neither, the settings come from the roots.
	Ideas      []Idea
	Difference *analyze.Diff

	// Trial gives the limits and the options of every trial.
	Trial ab.Trial
	// Progress, if set, hears of each pair, as ab.Trial's does.
	Progress func(change Change, pairs int, diff *analyze.Diff)

	guard live.Guard
	// first is the recording that the plan rests on, and report explains it.
	first  *recording.Run
	report *analyze.Report
	steps  []step
	cold   []string
	result Result
}

// A step is a Change with the means to make it.
type step struct {
	Change
	setting live.Setting
}

// A Plan is all that Run would change.
type Plan struct {
	Changes []Change
	// Evict lists the files that are dropped from the page cache before each run, as they were not in it before the first.
	Evict []string
}

// Plan records the workload once, and chooses and locks the settings. It changes nothing.
func (s *Session) Plan(ctx context.Context) (plan Plan, err error) {
	// What the user typed wrongly is refused before anything runs.
	for _, idea := range s.Ideas {
		if !idea.byName() {
			if err := s.planIdea(idea); err != nil {
				return plan, err
			}
		}
	}
	if s.Prepare.Line == "" {
		s.cold = coldFiles(append(s.Shell.Input.Files(), s.Command...))
	}
	if s.first, err = s.side("", s.Prepare).Unbroken(ctx); err != nil {
		return plan, err
	}
	if s.report, err = analyze.Explain(&recording.Recording{Runs: []*recording.Run{s.first}}, s.Trial.Options); err != nil {
		return plan, err
	}
	s.result = Result{Schema: analyze.Schema, Summary: s.report.Summary, Roots: s.report.Roots, Trials: []Trial{}}
	if err := s.choose(); err != nil {
		return plan, err
	}
	if len(s.steps) > 0 && s.uncounted(s.report) {
		return plan, errUncounted
	}
	s.suggestProgram()
	for _, step := range s.steps {
		plan.Changes = append(plan.Changes, step.Change)
	}
	plan.Evict = s.cold
	return plan, nil
}

var errUncounted = errors.New("it did too little work in a period to measure a gain: put it under load, or give a longer --period or a --work-command")

// uncounted reports whether all that is known of a service's work is how long it was watched.
func (s *Session) uncounted(report *analyze.Report) bool {
	return s.Command == nil && report.Work.Source == "run"
}

// Result returns what has been found since Plan.
func (s *Session) Result() *Result { return &s.result }

// Close gives up the locks.
func (s *Session) Close() { s.guard.Close() }

// side records the workload once. A command starts on some CPUs, unless they are "".
func (s *Session) side(cpus string, prepare ...ab.Script) ab.Side {
	switch {
	case s.Command == nil:
		return func(ctx context.Context) (*recording.Run, error) { return s.watch(ctx, prepare) }
	case cpus != "":
		return s.Shell.Program(append([]string{"taskset", "-c", cpus}, s.Command...), prepare...)
	}
	return s.Shell.Program(s.Command, prepare...)
}

// watch records a service for one period, once the requests that were queued before the switch have had time to drain.
func (s *Session) watch(ctx context.Context, prepare []ab.Script) (*recording.Run, error) {
	for _, script := range prepare {
		if err := s.Shell.Untimed(ctx, script); err != nil {
			return nil, err
		}
	}
	select {
	case <-ctx.Done():
	case <-time.After(s.Target.Duration / 4):
	}
	run, err := s.Shell.Recorder.Watch(ctx, s.Target)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err == nil && run.End() < s.Target.Duration/2:
		return nil, fmt.Errorf("%s has exited", run.Target)
	}
	return run, err
}

func (s *Session) commandLine() (line string) {
	for _, word := range s.Command {
		line += " " + shell.Quote(word)
	}
	return line[1:]
}
