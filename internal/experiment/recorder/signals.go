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

	"lull/collector"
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
	// command gets the signals while one runs.
	command chan os.Signal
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
	var received os.Signal = number
	// Go does not tell who sent a signal, so these are taken to be the terminal's keys.
	if (number == unix.SIGINT || number == unix.SIGQUIT) && inForeground() {
		received = collector.GroupSignal(number)
	}
	select {
	case s.command <- received:
	default:
	}
}

// forward returns the signals for a command, until stop is called.
func (s *signals) forward() (forwarded <-chan os.Signal, stop func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.command = make(chan os.Signal, 8)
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
