//go:build linux

// Package daemon wires the daemon's parts together, and keeps a service's manners.
package daemon

import (
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"lull/internal/daemon/access"
	"lull/internal/daemon/api"
	"lull/internal/daemon/config"
	"lull/internal/daemon/incidents"
	"lull/internal/daemon/jobs"
	"lull/internal/daemon/metrics"
	"lull/internal/daemon/store"
	"lull/internal/daemon/watch"
	"lull/internal/daemon/webhook"
	"lull/internal/live"
	"lull/recording"
)

// Options are what the command line gives. Only StateDir and Socket are needed.
type Options struct {
	StateDir, Socket, Listen, Config string
	TLSCert, TLSKey                  string
	Version                          string
	// Budget overrides the configuration's, unless it is 0.
	Budget float64
	// Reload has the configuration, the token and the certificate read again.
	Reload <-chan os.Signal
	Log    zerolog.Logger
}

type daemon struct {
	Options
	started     time.Time
	config      atomic.Pointer[config.Config]
	token       atomic.Pointer[string]
	certificate *access.Certificate

	store    *store.Store
	metrics  *metrics.Metrics
	webhook  *webhook.Sender
	desk     *incidents.Desk
	jobs     *jobs.Queue
	watcher  *watch.Watcher
	exporter atomic.Pointer[exporter]
	// history has the slices, and timeline each target's figures for each step.
	history, timeline *live.History
}

// Run serves until ctx is done, and returns once everything has stopped.
func Run(ctx context.Context, options Options) error {
	d := &daemon{Options: options, started: time.Now()}
	if (d.TLSCert == "") != (d.TLSKey == "") || d.TLSCert != "" && d.Listen == "" {
		return errors.New("--tls-cert and --tls-key go together, and with --listen")
	}
	if d.TLSCert != "" {
		d.certificate = &access.Certificate{CertFile: d.TLSCert, KeyFile: d.TLSKey}
	}
	settings, err := d.loadConfig()
	if err != nil {
		return err
	}
	if d.store, err = store.Open(d.StateDir, d.Log); err != nil {
		return err
	}
	defer d.store.Close()
	if err := d.loadSecrets(); err != nil {
		return err
	}
	d.history, d.timeline = d.openHistory(live.Folder, time.Minute), d.openHistory("timeline", 10*time.Minute)
	d.assemble(settings)
	return d.run(ctx)
}

func (d *daemon) assemble(settings config.Config) {
	d.metrics = metrics.New(d.status)
	d.webhook = webhook.New(func(incident string, err error) {
		if d.metrics.Webhook(err); err != nil {
			d.Log.Error().Err(err).Str("id", incident).Msg("the webhook was not told of an incident")
		}
	})
	d.desk = incidents.New(d.store, func(incident api.Incident) {
		d.metrics.Incident(incident)
		d.pushIncident(incident)
		if url := d.config.Load().Incidents.Webhook; url != "" {
			d.webhook.Send(url, incident)
		}
	}, d.Log)
	d.jobs = jobs.New(d.store, func() recording.Tier { return d.config.Load().Watch.Tier }, d.metrics.Job, d.Log)
	d.watcher = watch.New(settings, d.history, d.timeline, watch.Hooks{Figures: d.metrics, Event: d.desk.Post, Busy: d.jobs.Busy}, d.Log)
	d.adopt(settings)
}

// run stops each part before those that it reports to.
func (d *daemon) run(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stopServing, err := d.serve(ctx, stop)
	if err != nil {
		return err
	}
	defer stopServing()
	defer d.keepHistory()()
	d.export(d.config.Load().OTLP)
	defer d.export(config.OTLP{})
	defer start(d.webhook.Run)()
	defer start(d.desk.Run)()
	var workers sync.WaitGroup
	defer workers.Wait()
	workers.Go(func() {
		if err := d.watcher.Run(ctx); err != nil {
			stop(failure{err})
		}
	})
	workers.Go(func() { d.jobs.Run(ctx) })
	select {
	case <-d.watcher.Ready():
		d.attend(ctx)
	case <-ctx.Done():
	}
	if failed, ok := errors.AsType[failure](context.Cause(ctx)); ok {
		return failed.error
	}
	return nil
}

// A failure ends the daemon with an error, where a signal does not.
type failure struct{ error }

// start runs a part until the returned function is called, which waits for it.
func start(part func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { part(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}

func (d *daemon) status() api.Status {
	status := d.watcher.Status()
	status.Version, status.Started, status.Listen, status.StoreBytes = d.Version, d.started, d.Listen, d.store.Bytes()
	history, timeline := d.history.State(), d.timeline.State()
	status.FlightBytes, status.HistoryBytes = history.Memory+timeline.Memory, history.Disk+timeline.Disk
	if status.StoreProblem = d.store.Problem(); status.StoreProblem == "" && history.Failure != nil {
		status.StoreProblem = "cannot store the history: " + history.Failure.Error()
	}
	status.Host, _ = os.Hostname()
	return status
}
