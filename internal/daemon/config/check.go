package config

import (
	"cmp"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lull/internal/daemon/api"
	"lull/internal/render/otlp"
	"lull/recording"
)

// maxNamed bounds targets and jobs, whose names are labels of metrics.
const maxNamed = 64

// A fault is an error at a path of keys and indexes.
type fault struct {
	err  error
	path []any
}

func at(err error, path ...any) *fault {
	if err == nil {
		return nil
	}
	return &fault{err, path}
}

func unless(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return fmt.Errorf(format, args...)
}

func between[T cmp.Ordered](value, low, high T, path ...any) *fault {
	return at(unless(value >= low && value <= high, "%v must be from %v to %v", path[len(path)-1], low, high), path...)
}

func (c *Config) check() *fault {
	w, i := c.Watch, c.Incidents
	tiers := []recording.Tier{"", recording.TierEBPF, recording.TierPerf, recording.TierProc}
	hook, err := url.Parse(i.Webhook)
	hookOK := i.Webhook == "" || err == nil && hook.Host != "" && (hook.Scheme == "http" || hook.Scheme == "https")
	return cmp.Or(
		at(unless(slices.Contains(tiers, w.Tier), "there is no tier %q: choose ebpf, perf or proc", w.Tier), "watch", "tier"),
		between(w.SampleRate, 1, 999, "watch", "sample_rate"),
		at(unless(w.Budget >= 0.001 && w.Budget <= 1, "budget must be from 0.1%% to 100%%"), "watch", "budget"),
		between(w.Step.Duration, 200*time.Millisecond, time.Minute, "watch", "step"),
		between(w.History.Duration, time.Minute, day, "watch", "history"),
		at(unless(w.Memory >= 1<<20, "memory must be 1MiB or more"), "watch", "memory"),
		between(i.Drop, 0.1, 0.99, "incidents", "drop"),
		between(i.Hold.Duration, 0, w.History.Duration/4, "incidents", "hold"),
		at(unless(i.MinRate > 0, "min_rate must be above 0"), "incidents", "min_rate"),
		between(i.Programs, 0, 16, "incidents", "programs"),
		between(i.Pods, 0, 256, "incidents", "pods"),
		at(c.OTLP.check(), "otlp"),
		at(unless(hookOK, "webhook must be an http or https URL"), "incidents", "webhook"),
		at(unless(c.Retention.Age.Duration > 0, "age must be above 0"), "retention", "age"),
		at(unless(c.Retention.Size > 0, "size must be above 0"), "retention", "size"),
		checkNamed("targets", c.Targets, func(t Target) (string, error) { return t.Name, t.check() }),
		checkNamed("jobs", c.Jobs, func(j Job) (string, error) {
			return j.Name, cmp.Or(unless(j.Every.Duration >= time.Second, "a job needs every, of 1s or more"), j.Spec().Check())
		}),
	)
}

func checkNamed[T any](key string, items []T, check func(T) (name string, err error)) *fault {
	seen := map[string]bool{}
	for i, item := range items {
		name, err := check(item)
		if fault := cmp.Or(
			at(unless(i < maxNamed, "there may be at most %d %s", maxNamed, key), key, i),
			at(unless(name != "", "each of the %s needs a name", key), key, i),
			at(api.CheckName(name), key, i, "name"),
			at(unless(!seen[name], "the name %q is used twice", name), key, i, "name"),
			at(err, key, i),
		); fault != nil {
			return fault
		}
		seen[name] = true
	}
	return nil
}

func (o OTLP) check() (err error) {
	if o.Endpoint != "" {
		_, err = otlp.NewPusher(o.Endpoint, o.Headers, nil)
	}
	return cmp.Or(err, unless(o.Every.Duration == 0 || o.Every.Duration >= time.Second && o.Every.Duration <= time.Hour, "every must be 0s, or from 1s to 1h"))
}

func (t Target) check() error {
	selectors := slices.DeleteFunc([]string{t.Cgroup, t.Unit, t.Container, t.Process}, func(s string) bool { return s == "" })
	return cmp.Or(
		unless(t.Name != api.Machine, "the name %q is taken by the whole machine", t.Name),
		unless(len(selectors) == 1, "a target needs exactly one of cgroup, unit, container and process"),
		unless(t.Cgroup == "" || filepath.IsAbs(t.Cgroup), "the cgroup %q must begin with /", t.Cgroup),
		unless(!strings.ContainsAny(t.Unit, "/*?["), "%q is not the name of a unit", t.Unit),
		unless(!strings.HasPrefix(t.Process, "/"), "give the process's name, %q, and not its path", filepath.Base(t.Process)),
	)
}
