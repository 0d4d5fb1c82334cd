//go:build linux

// Package incidents turns the episodes that the watcher finds into stored, explained and announced incidents.
package incidents

import (
	"cmp"
	"context"
	"os"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"lull/analyze"
	"lull/internal/daemon/api"
	"lull/internal/daemon/detect"
	"lull/internal/daemon/store"
	"lull/internal/daemon/watch"
)

// A Desk handles events in order, away from the recorder.
type Desk struct {
	store *store.Store
	log   zerolog.Logger
	// announce is told of an incident as it opens and as it ends.
	announce func(api.Incident)
	open     map[string]api.Incident
	wake     chan struct{}

	mu      sync.Mutex
	pending []watch.Event
}

// New returns a desk that is yet to be run.
func New(s *store.Store, announce func(api.Incident), log zerolog.Logger) *Desk {
	return &Desk{store: s, log: log, announce: announce, open: map[string]api.Incident{}, wake: make(chan struct{}, 1)}
}

// Post hands an event over without waiting.
func (d *Desk) Post(event watch.Event) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.pending = append(d.pending, event)
	select {
	case d.wake <- struct{}{}:
	default:
	}
}

// Run handles events until ctx is done, and then interrupts the open incidents.
func (d *Desk) Run(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-d.wake:
		case <-ctx.Done():
		}
		d.mu.Lock()
		events := d.pending
		d.pending = nil
		d.mu.Unlock()
		for _, event := range events {
			if event.Episode != nil {
				d.begin(event)
			} else {
				d.revise(event)
				d.end(event.Key, event.Outcome)
			}
		}
	}
	for key := range d.open {
		d.end(key, api.Interrupted)
	}
}

func (d *Desk) begin(event watch.Event) {
	incident := api.Incident{
		ID: store.NewID(), Target: event.Target, Program: event.Program,
		Began: event.Episode.Began, Baseline: event.Episode.Baseline.Bytes, Throughput: event.Episode.Latest.Bytes,
		Work: detect.RatesOf(event.Episode.Baseline, event.Episode.Latest),
	}
	if event.Decline {
		incident.Earlier = event.Episode.Good.From
	}
	incident.Host, _ = os.Hostname()
	if err := d.explain(&incident, event); err != nil {
		incident.Error = err.Error()
	}
	d.open[event.Key] = incident
	d.tell(incident, d.log.Warn(), "incident")
}

// explain gives the verdict even if the disk has no room for the windows.
func (d *Desk) explain(incident *api.Incident, event watch.Event) error {
	good, goodErr := event.Read(event.Episode.Good)
	bad, badErr := event.Read(event.Episode.Bad)
	if err := cmp.Or(goodErr, badErr); err != nil {
		return err
	}
	err := judge(incident, good, bad, 0)
	savedGood, goodErr := d.store.AddRun(api.Recording{Kind: api.OfIncident, Name: event.Key, Note: "good"}, good)
	savedBad, badErr := d.store.AddRun(api.Recording{Kind: api.OfIncident, Name: event.Key, Note: "bad"}, bad)
	incident.Good, incident.Bad = savedGood.ID, savedBad.ID
	return cmp.Or(err, goodErr, badErr)
}

// revise explains a stall again once it is over, when the recording shows who ended its waits. The bad window stays what it was.
func (d *Desk) revise(event watch.Event) {
	incident := d.open[event.Key]
	if event.Sequel == nil || incident.Good == "" || incident.Bad == "" {
		return
	}
	good, goodErr := d.store.Read(incident.Good)
	bad, badErr := d.store.Read(incident.Bad)
	longer, err := event.Read(*event.Sequel)
	if err = cmp.Or(goodErr, badErr, err); err == nil && longer.Started.Sub(bad.Runs[0].Started).Abs() < time.Second {
		// Just short of the end, since seconds are not exact and a window takes each slice that it touches.
		incident.BadSeconds = (bad.Runs[0].End() - time.Millisecond).Seconds()
		if err = judge(&incident, good.Runs[0], longer, bad.Runs[0].End()-time.Millisecond); err == nil && incident.Diff.Verdict == analyze.Slower {
			var saved api.Recording
			if saved, err = d.store.AddRun(api.Recording{Kind: api.OfIncident, Name: event.Key, Note: "sequel"}, longer); err == nil {
				incident.Sequel = saved.ID
				d.open[event.Key] = incident
			}
		}
	}
	if err != nil {
		d.log.Warn().Err(err).Str("id", incident.ID).Msg("the incident keeps its first explanation")
	}
}

func (d *Desk) end(key, outcome string) {
	incident := d.open[key]
	delete(d.open, key)
	incident.Ended, incident.Outcome = time.Now(), outcome
	d.tell(incident, d.log.Info(), "incident ended")
}

func (d *Desk) tell(incident api.Incident, entry *zerolog.Event, message string) {
	d.announce(incident)
	if err := d.store.Incidents.Keep(incident); err != nil {
		d.log.Error().Err(err).Str("id", incident.ID).Msg("cannot store the incident yet")
	}
	entry.Interface("incident", incident).Msg(message)
}
