//go:build linux

package top

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"lull/internal/live"
	"lull/recording"
)

// A Past is a Source that shows windows of a history, and waits to be moved.
type Past struct {
	history *live.History
	at      time.Time
	length  time.Duration

	// moved is how many windows it is from at, and stirred is set when there is something new to show.
	moved   atomic.Int64
	stirred chan struct{}
}

// NewPast returns the Source of a history's windows from an instant on.
func NewPast(history *live.History, at time.Time, length time.Duration) *Past {
	return &Past{history: history, at: at, length: length, stirred: make(chan struct{}, 1)}
}

func (p *Past) move(windows int) {
	p.moved.Add(int64(windows))
	select {
	case p.stirred <- struct{}{}:
	default:
	}
}

func (p *Past) from() time.Time { return p.at.Add(time.Duration(p.moved.Load()) * p.length) }

func (p *Past) follow(ctx context.Context, show func(*live.Window) error) error {
	for first := true; ; first = false {
		if err := p.history.List(); err != nil {
			return err
		}
		from := p.from()
		window, err := p.history.Read(from, from.Add(p.length))
		if errors.Is(err, live.ErrNothing) && !first {
			text := err.Error()
			window, err = &live.Window{From: from, To: from.Add(p.length), Caveats: []string{strings.ToUpper(text[:1]) + text[1:] + "."}}, nil
		}
		if err == nil {
			err = show(window)
		}
		if err != nil {
			return err
		}
		select {
		case <-p.stirred:
		case <-ctx.Done():
			return nil
		}
	}
}

func (p *Past) recent() (*recording.Run, error) { return recentIn(p.history, p.from().Add(p.length)) }
