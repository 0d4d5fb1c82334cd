//go:build linux

package daemon

import (
	"context"
	"time"

	"lull/internal/live"
)

// timelineShare is the timeline's part of the room on the disk, and of that in memory.
const timelineShare = 16

// openHistory never fails, since a full disk must not keep the daemon from watching.
func (d *daemon) openHistory(name string, length time.Duration) *live.History {
	folder, err := d.store.Folder(name)
	history := live.NewHistory(folder, length)
	if err == nil {
		err = history.List()
	}
	if err != nil {
		d.Log.Error().Err(err).Msg("cannot use the folder of the " + name)
	}
	return history
}

// keepHistory stores both histories until the returned function is called. They have the room that the stored recordings leave.
func (d *daemon) keepHistory() (stop func()) {
	keep := func(history *live.History, parts int64) func() {
		return start(func(ctx context.Context) {
			history.Keep(ctx, func() live.Bounds {
				c := d.config.Load()
				return live.Bounds{
					Age: c.Retention.Age.Duration, Disk: (int64(c.Retention.Size) - d.store.Bytes()) / timelineShare * parts,
					Recent: c.Watch.History.Duration, Memory: int64(c.Watch.Memory) / timelineShare * parts,
				}
			})
		})
	}
	stopHistory, stopTimeline := keep(d.history, timelineShare-1), keep(d.timeline, 1)
	return func() {
		stopHistory()
		stopTimeline()
	}
}
