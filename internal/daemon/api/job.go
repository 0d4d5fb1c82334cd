package api

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"time"

	"lull/internal/text/units"
)

// The states of a Job.
const (
	Queued      = "queued"
	Running     = "running"
	Succeeded   = "succeeded"
	Failed      = "failed"
	TimedOut    = "timed-out"
	Cancelled   = "cancelled"
	Interrupted = "interrupted" // the daemon ended first
)

// The bounds of a job's time.
const (
	DefaultTimeout = time.Hour
	MaxTimeout     = 7 * 24 * time.Hour
)

// A JobSpec says what to run. Exactly one of Command and Bench is set.
type JobSpec struct {
	// Name ties the runs of one job to a baseline.
	Name    string   `json:"name,omitempty"`
	Command []string `json:"command,omitempty"`
	// Bench holds the arguments of lull bench.
	Bench          []string `json:"bench,omitempty"`
	Dir            string   `json:"dir,omitempty"`
	User           string   `json:"user,omitempty"`
	Work           string   `json:"work,omitempty"`
	TimeoutSeconds float64  `json:"timeout_seconds,omitempty"`
	// Baseline is a recording to compare with, in place of the one pinned for Name.
	Baseline string `json:"baseline,omitempty"`
}

// A Job is one run of a JobSpec.
type Job struct {
	ID        string    `json:"id"`
	Spec      JobSpec   `json:"spec"`
	State     string    `json:"state"`
	Submitted time.Time `json:"submitted"`
	Started   time.Time `json:"started,omitzero"`
	Ended     time.Time `json:"ended,omitzero"`

	ExitStatus *int   `json:"exit_status,omitempty"`
	Error      string `json:"error,omitempty"`
	// Output is the end of what the command wrote to standard output and error.
	Output    string   `json:"output,omitempty"`
	Recording string   `json:"recording,omitempty"`
	Baseline  string   `json:"baseline,omitempty"`
	Diff      *Verdict `json:"diff,omitempty"`
}

// Done reports whether the job's state is final.
func (j Job) Done() bool { return j.State != Queued && j.State != Running }

var namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.@-]{0,63}$`)

// CheckName accepts a name that is safe in a label, a URL and a file name.
func CheckName(name string) error {
	if !namePattern.MatchString(name) {
		return fmt.Errorf("%.80q is not a name: use up to 64 letters, digits and _.@-, and begin with a letter or digit", name)
	}
	return nil
}

// Check finds the faults of a spec that do not depend on the machine.
func (s JobSpec) Check() error {
	switch {
	case (len(s.Command) == 0) == (len(s.Bench) == 0):
		return errors.New("a job needs either a command or the arguments of bench")
	case s.Dir != "" && !filepath.IsAbs(s.Dir):
		return fmt.Errorf("the working folder %q must be an absolute path", s.Dir)
	case s.TimeoutSeconds < 0 || s.TimeoutSeconds > MaxTimeout.Seconds():
		return fmt.Errorf("the time-out must be above 0 and at most %v", MaxTimeout)
	}
	if s.Work != "" {
		if work, err := units.ParseWork(s.Work); err != nil {
			return err
		} else if work.Amount == 0 {
			return errors.New("the amount of work must be above 0")
		}
	}
	if s.Name == "" {
		return nil
	}
	return CheckName(s.Name)
}
