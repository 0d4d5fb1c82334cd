// Package config reads the daemon's configuration file.
package config

import (
	"time"

	"lull/internal/daemon/api"
	"lull/recording"
)

// Config is the whole file. docs/daemon.md explains each key.
type Config struct {
	Targets   []Target  `yaml:"targets"`
	Watch     Watch     `yaml:"watch"`
	Incidents Incidents `yaml:"incidents"`
	Retention Retention `yaml:"retention"`
	OTLP      OTLP      `yaml:"otlp"`
	Jobs      []Job     `yaml:"jobs"`
}

// A Target selects processes by exactly one of Cgroup, Unit, Container and Process.
type Target struct {
	Name      string `yaml:"name"`
	Cgroup    string `yaml:"cgroup"`
	Unit      string `yaml:"unit"`
	Container string `yaml:"container"`
	Process   string `yaml:"process"`
	// WorkCommand is a shell command that prints a growing counter of its work.
	WorkCommand string `yaml:"work_command"`
}

// Watch says how to record.
type Watch struct {
	Tier       recording.Tier `yaml:"tier"`
	SampleRate int            `yaml:"sample_rate"`
	// Budget is the share of the busiest CPU that the hooks may take.
	Budget Percent `yaml:"budget"`
	// Step is how often each target is judged.
	Step    Duration `yaml:"step"`
	History Duration `yaml:"history"`
	Memory  Size     `yaml:"memory"`
}

// Incidents says what counts as one, and who is told.
type Incidents struct {
	Drop     float64  `yaml:"drop"`
	Hold     Duration `yaml:"hold"`
	MinRate  Size     `yaml:"min_rate"`
	Programs int      `yaml:"programs"`
	Pods     int      `yaml:"pods"`
	Webhook  string   `yaml:"webhook"`
}

// OTLP says where to push profiles and incidents.
type OTLP struct {
	Endpoint string            `yaml:"endpoint"`
	Headers  map[string]string `yaml:"headers"`
	// Every is the length of a profile, or 0 for none.
	Every Duration `yaml:"every"`
}

// Retention bounds the store.
type Retention struct {
	Age  Duration `yaml:"age"`
	Size Size     `yaml:"size"`
}

// A Job runs on a schedule.
type Job struct {
	Name    string   `yaml:"name"`
	Every   Duration `yaml:"every"`
	Command []string `yaml:"command"`
	Bench   []string `yaml:"bench"`
	Dir     string   `yaml:"dir"`
	User    string   `yaml:"user"`
	Work    string   `yaml:"work"`
	Timeout Duration `yaml:"timeout"`
}

// Spec returns what to submit.
func (j Job) Spec() api.JobSpec {
	return api.JobSpec{Name: j.Name, Command: j.Command, Bench: j.Bench, Dir: j.Dir, User: j.User, Work: j.Work, TimeoutSeconds: j.Timeout.Seconds()}
}

// Default returns the configuration that an empty file gives.
func Default() Config {
	return Config{
		Watch:     Watch{SampleRate: 19, Budget: 0.01, Step: Duration{5 * time.Second}, History: Duration{15 * time.Minute}, Memory: 16 << 20},
		Incidents: Incidents{Drop: 0.3, Hold: Duration{10 * time.Second}, MinRate: 100e3, Programs: 4, Pods: 64},
		OTLP:      OTLP{Every: Duration{time.Minute}},
		Retention: Retention{Age: Duration{30 * day}, Size: 1 << 30},
	}
}
