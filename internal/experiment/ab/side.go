package ab

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"lull/recording"
)

// A Side prepares and records one run.
type Side func(context.Context) (*recording.Run, error)

// ErrRepeat is a side's error for a run that does not count, and is to be made again.
var ErrRepeat = errors.New("the run was disturbed")

// Unbroken makes the run again if this process was stopped meanwhile, as by Ctrl-Z, since the pause would count as the run's time.
func (s Side) Unbroken(ctx context.Context) (*recording.Run, error) {
	continued := make(chan os.Signal, 1)
	for {
		signal.Notify(continued, syscall.SIGCONT)
		run, err := s(ctx)
		signal.Stop(continued) // this waits for a signal that is on its way
		select {
		case <-continued:
			if err == nil {
				err = ErrRepeat
			}
		default:
		}
		if !errors.Is(err, ErrRepeat) {
			return run, err
		}
	}
}
