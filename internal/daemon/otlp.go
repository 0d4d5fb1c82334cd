//go:build linux

package daemon

import (
	"context"
	"os"
	"reflect"
	"time"

	"lull/internal/daemon/api"
	"lull/internal/daemon/config"
	"lull/internal/daemon/watch"
	"lull/internal/live"
	"lull/internal/render/otlp"
	"lull/internal/render/profile"
)

// An exporter pushes to the endpoint of one configuration.
type exporter struct {
	*otlp.Pusher
	settings config.OTLP
	stop     func()
}

// export starts, replaces or stops the exporter. It is called from one goroutine at a time.
func (d *daemon) export(settings config.OTLP) {
	old := d.exporter.Load()
	if old != nil && reflect.DeepEqual(old.settings, settings) {
		return
	} else if d.exporter.Store(nil); old != nil {
		old.stop()
	}
	if settings.Endpoint == "" {
		return
	}
	pusher, err := otlp.NewPusher(settings.Endpoint, settings.Headers, func(signal otlp.Signal, err error) {
		if d.metrics.Exported(string(signal), err); err != nil {
			d.Log.Warn().Err(err).Str("signal", string(signal)).Msg("the OTLP endpoint was not told")
		}
	})
	if err != nil {
		d.Log.Error().Err(err).Msg("nothing is exported")
		return
	}
	stopPushing := start(pusher.Run)
	stopProfiles := start(func(ctx context.Context) { d.pushProfiles(ctx, pusher, settings.Every.Duration) })
	d.exporter.Store(&exporter{pusher, settings, func() {
		stopProfiles()
		stopPushing()
	}})
}

func (d *daemon) source(target string) otlp.Source {
	source := otlp.Source{Target: target, Version: d.Version}
	source.Host, _ = os.Hostname()
	source.Namespace, source.Workload, source.Container = api.PodOf(target)
	return source
}

// pushProfiles sends each stretch of the history once, for every target that has metrics. A period of 0 sends none.
func (d *daemon) pushProfiles(ctx context.Context, pusher *otlp.Pusher, every time.Duration) {
	for from, ticks := time.Now(), time.Tick(every); ; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
		end := d.history.End()
		window, err := d.history.Read(from, end)
		if from = end; err != nil {
			continue // the status says why nothing is recorded
		}
		for _, target := range d.metrics.Targets() {
			if subject, err := d.watcher.Subject(target); err == nil && ctx.Err() == nil {
				if run := subject.In(window); live.Present(run) {
					if report, err := watch.Explain(run); err == nil {
						pusher.Push(otlp.Profiles(d.source(target), report, profile.Options{Start: run.Started}))
					}
				}
			}
		}
	}
}

func (d *daemon) pushIncident(incident api.Incident) {
	e := d.exporter.Load()
	if e == nil {
		return
	}
	record := otlp.Incident{ID: incident.ID, Began: incident.Began, Ended: incident.Ended, Outcome: incident.Outcome}
	if diff := incident.Diff; diff != nil {
		record.Summary, record.ThroughputChange, record.LatencyChange, record.Roots = diff.Summary, &diff.ThroughputChange, diff.LatencyChange, diff.Roots
	}
	e.Push(otlp.Logs(d.source(incident.Key()), record))
}
