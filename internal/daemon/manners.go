//go:build linux

package daemon

import (
	"cmp"
	"context"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"

	"lull/internal/daemon/config"
)

// choresEvery is the longest time between looks at the schedule and the store.
const choresEvery = 10 * time.Second

// attend does the chores of a daemon that is ready, until ctx is done.
func (d *daemon) attend(ctx context.Context) {
	d.Log.Info().Str("version", d.Version).Str("tier", string(d.watcher.Status().Tier)).Str("socket", d.Socket).Str("listen", d.Listen).Msg("ready")
	d.notify(systemd.SdNotifyReady)
	// The disk may be what is slow, so the watchdog does not wait for the chores.
	defer start(d.feedWatchdog)()
	for {
		settings := d.config.Load()
		removed, err := d.store.Trim(time.Now(), settings.Retention.Age.Duration, int64(settings.Retention.Size))
		if err != nil {
			d.Log.Error().Err(err).Msg("cannot tidy the state folder")
		}
		if len(removed) > 0 {
			d.Log.Info().Strs("recordings", removed).Msg("removed by retention")
		}
		select {
		case <-time.After(d.jobs.SubmitDue(settings.Jobs, time.Now(), choresEvery)):
		case <-d.Reload:
			d.reload()
		case <-ctx.Done():
			d.Log.Info().Msg("stopping")
			d.notify(systemd.SdNotifyStopping)
			return
		}
	}
}

// feedWatchdog stops feeding when the recorder does, so that systemd restarts the daemon.
func (d *daemon) feedWatchdog(ctx context.Context) {
	limit, _ := systemd.SdWatchdogEnabled(false) // 0 if there is none
	for limit > 0 && ctx.Err() == nil {
		if d.watcher.Status().Problem == "" {
			d.notify(systemd.SdNotifyWatchdog)
		}
		select {
		case <-time.After(limit / 3):
		case <-ctx.Done():
		}
	}
}

func (d *daemon) notify(state string) {
	if _, err := systemd.SdNotify(false, state); err != nil {
		d.Log.Warn().Err(err).Msg("cannot reach the service manager")
	}
}

func (d *daemon) reload() {
	d.notify(systemd.SdNotifyReloading)
	defer d.notify(systemd.SdNotifyReady)
	// A fault in the configuration must not keep a leaked token alive.
	if err := d.loadSecrets(); err != nil {
		d.Log.Error().Err(err).Msg("the old token or certificate stays in use")
	}
	settings, err := d.loadConfig()
	if err != nil {
		d.Log.Error().Err(err).Msg("the old configuration stays in use")
		return
	}
	d.adopt(settings)
	d.watcher.Reconfigure(settings)
	d.export(settings.OTLP)
	d.Log.Info().Msg("reloaded")
}

func (d *daemon) loadConfig() (config.Config, error) {
	settings, err := config.Load(d.Config)
	settings.Watch.Budget = cmp.Or(config.Percent(d.Budget), settings.Watch.Budget)
	return settings, err
}

func (d *daemon) loadSecrets() error {
	token, err := d.store.Token()
	if err != nil {
		return err
	}
	if d.token.Store(&token); d.certificate != nil {
		return d.certificate.Load()
	}
	return nil
}

func (d *daemon) adopt(settings config.Config) {
	d.config.Store(&settings)
	var targets, scheduled []string
	for _, target := range settings.Targets {
		targets = append(targets, target.Name)
	}
	for _, job := range settings.Jobs {
		scheduled = append(scheduled, job.Name)
	}
	d.metrics.Configure(targets, scheduled)
}
