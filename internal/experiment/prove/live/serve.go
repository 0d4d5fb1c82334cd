//go:build linux

package live

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"time"

	"github.com/prometheus/procfs"
)

// stopCheck is how often the second process looks whether the first has been stopped. Only its parent is told of that.
const stopCheck = 100 * time.Millisecond

// A change is a value for a file or for a service's affinity, and what is known beforehand of how to undo it.
type change struct {
	File    cell
	Service service
	Value   string
	Undo    undo
}

func (s Setting) change(base, value string) change {
	c := change{File: s.cell, Service: s.service, Value: value, Undo: undo{Slot: slotOf(s.owner())}}
	if s.cell.Path == "" {
		c.Undo.Mark, c.Undo.Wanted, c.Undo.Written = newMark(), []string{base}, []string{onlineOf(value)}
	} else {
		c.Undo.Cells = s.cells()
		c.Undo.Wanted = readAll(c.Undo.Cells)
	}
	return c
}

// apply saves the undo, and only then makes the change. After an error it is undone already.
func (c *change) apply() error {
	u := &c.Undo
	if u.Wanted[0] == "" {
		return fmt.Errorf("cannot read %s", u.Cells[0].Path)
	}
	ignored := kindError{ErrIgnored, fmt.Sprintf("for the kernel, %s is the same as the value that it has", c.Value)}
	if slices.Equal(u.Written, u.Wanted) {
		return ignored
	}
	if err := u.save(); err != nil {
		return err
	}
	var err error
	if u.Mark != nil {
		err = u.Mark.spread(c.Service, u.Wanted[0], u.Written[0])
	} else if err = c.File.write(c.Value); err == nil {
		u.Written = readAll(u.Cells)
		if err = u.save(); slices.Equal(u.Written, u.Wanted) {
			err = ignored
		}
	}
	if err != nil {
		return errors.Join(err, u.revert())
	}
	return nil
}

// A reply carries an error from the second process to the first.
type reply struct {
	Text string
	// Kind is its place in kinds, or -1.
	Kind int
}

var kinds = []error{ErrLeft, ErrIgnored, ErrStopped}

func replyOf(err error) reply {
	if err == nil {
		return reply{}
	}
	return reply{err.Error(), slices.IndexFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })}
}

func (r reply) err() error {
	switch {
	case r.Text == "":
		return nil
	case r.Kind < 0:
		return errors.New(r.Text)
	}
	return kindError{kinds[r.Kind], r.Text}
}

// ServeGuard is the second process. It makes each change that it is asked for, and undoes it when it is asked to,
// when the first process is stopped, or when its input ends, which the kernel sees to once the first process is gone.
// As it alone writes, the first may die or stop at any instant.
func ServeGuard(in io.Reader, out, notices io.Writer) error {
	signal.Notify(make(chan os.Signal, 1))                       // so that only SIGKILL ends it
	_ = os.WriteFile("/proc/self/comm", []byte(GuardCommand), 0) // it is only for ps
	requests := make(chan *change)
	go func() {
		defer close(requests)
		for decoder := json.NewDecoder(in); ; {
			var next *change
			if decoder.Decode(&next) != nil {
				return
			}
			requests <- next
		}
	}()
	var (
		// inForce is nil unless a setting is changed, and undone says how the last one went back.
		inForce *change
		undone  error
	)
	for {
		var check <-chan time.Time
		if inForce != nil {
			check = time.After(stopCheck)
		}
		select {
		case <-check:
			if !parentStopped() {
				continue
			}
			undone, inForce = cmp.Or(inForce.Undo.revert(), ErrStopped), nil
			if errors.Is(undone, ErrStopped) {
				fmt.Fprintln(notices, "lull: every setting is as it was while prove is stopped")
			} else {
				fmt.Fprintln(notices, "lull:", undone)
			}
		case request, open := <-requests:
			if inForce != nil {
				undone, inForce = inForce.Undo.revert(), nil
			} else if !open {
				return nil
			}
			outcome := undone
			if request != nil {
				if outcome = request.apply(); outcome == nil {
					inForce = request
				}
			}
			// With no one to reply to, the error is this process's own to show.
			if !open || json.NewEncoder(out).Encode(replyOf(outcome)) != nil && inForce == nil {
				return outcome
			}
		}
	}
}

func parentStopped() bool {
	parent, err := procfs.NewProc(os.Getppid())
	if err != nil {
		return false
	}
	stat, err := parent.Stat()
	return err == nil && stat.State == "T"
}
