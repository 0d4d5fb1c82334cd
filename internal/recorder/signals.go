//go:build linux

package recorder

import (
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

var (
	// stopSignals ask for the end, and userSignals mean whatever the command makes of them.
	stopSignals = []syscall.Signal{unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGHUP}
	userSignals = []syscall.Signal{unix.SIGUSR1, unix.SIGUSR2}
)

// signals keeps the recorder alive until its command has ended.
type signals struct {
	caught chan os.Signal
	// first is closed at the first of stopSignals, which is stoppedBy.
	first     chan struct{}
	stoppedBy syscall.Signal

	mu sync.Mutex
	// command gets the signals while one runs. It is out of the terminal's reach if detached.
	command  chan os.Signal
	detached bool
}

func catchSignals() *signals {
	s := &signals{caught: make(chan os.Signal, 8), first: make(chan struct{})}
	// A command inherits the signals that are ignored, and gets the default for those that are caught.
	for _, number := range slices.Concat(stopSignals, userSignals) {
		if !signal.Ignored(number) {
			signal.Notify(s.caught, number)
		}
	}
	go func() {
		for received := range s.caught {
			s.handle(received.(syscall.Signal))
		}
	}()
	return s
}

func (s *signals) handle(number syscall.Signal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stoppedBy == 0 && slices.Contains(stopSignals, number) {
		s.stoppedBy = number
		close(s.first)
	}
	// The terminal has sent its keys' signals to the command too, and many take a second one as an order to abort.
	if !s.detached && (number == unix.SIGINT || number == unix.SIGQUIT) && inForeground() {
		return
	}
	select {
	case s.command <- number:
	default:
	}
}

// forward returns the signals for a command, until stop is called.
func (s *signals) forward(detached bool) (forwarded <-chan os.Signal, stop func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.command, s.detached = make(chan os.Signal, 8), detached
	return s.command, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.command = nil
	}
}

func (s *signals) status() int {
	select {
	case <-s.first:
		return 128 + int(s.stoppedBy)
	default:
		return 0
	}
}

func (s *signals) release() {
	signal.Stop(s.caught)
	close(s.caught)
}

// inForeground reports whether this process is in the group that its terminal sends signals to.
func inForeground() bool {
	self, err := procfs.Self()
	if err != nil {
		return false
	}
	stat, err := self.Stat()
	return err == nil && stat.TTY != 0 && stat.TPGID == stat.PGRP
}
