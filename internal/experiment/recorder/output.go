//go:build linux

package recorder

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"lull/recording"
)

// backlog is how many writes may wait for a slow disk: a few minutes' worth.
const backlog = 1024

// An output is the file being recorded to. It is written in the background,
// since the disk may be the very one that the workload keeps busy.
type output struct {
	path      string // as the user gave it
	keepOlder bool
	file      *os.File
	// draft is nil unless the file is a regular one, which gets its name with its first piece.
	draft *draft

	queue   chan []byte
	pending sync.WaitGroup
	err     atomic.Pointer[error]
}

func openOutput(path string, keepOlder bool) (*output, error) {
	o := &output{path: path, keepOlder: keepOlder, queue: make(chan []byte, backlog)}
	if err := o.open(); err != nil {
		return nil, o.failure(err)
	}
	go func() {
		for piece := range o.queue {
			o.store(piece)
			o.pending.Done()
		}
	}()
	return o, nil
}

func (o *output) open() error {
	if o.path == "" {
		return errors.New("the name is empty")
	}
	if info, err := os.Stat(o.path); err == nil && info.Mode().Type() == fs.ModeDevice {
		return errors.New("it is a block device")
	}
	// Opening what is there checks the right to replace it, and lets the kernel refuse a link that another user planted.
	earlier, err := os.OpenFile(o.path, os.O_WRONLY|unix.O_NOCTTY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return o.openDraft(o.path)
	}
	if err != nil {
		return err
	}
	if info, err := earlier.Stat(); err == nil && !info.Mode().IsRegular() && !term.IsTerminal(int(earlier.Fd())) {
		o.file = earlier
		return nil
	}
	defer earlier.Close()
	if term.IsTerminal(int(earlier.Fd())) {
		return errors.New("it is a terminal")
	}
	target, err := filepath.EvalSymlinks(o.path)
	if err != nil {
		return err
	}
	return o.openDraft(target)
}

func (o *output) openDraft(target string) (err error) {
	if o.draft, err = openDraft(target, o.keepOlder); err == nil {
		o.file = o.draft.file
	}
	return err
}

func (o *output) regular() bool { return o.draft != nil }

// Write queues a piece. Its error is that of an earlier piece.
func (o *output) Write(piece []byte) (int, error) {
	if err := o.err.Load(); err != nil {
		return 0, *err
	}
	o.pending.Add(1)
	o.queue <- slices.Clone(piece)
	return len(piece), nil
}

func (o *output) store(piece []byte) {
	if o.err.Load() != nil {
		return
	}
	_, err := o.file.Write(piece)
	if err == nil && o.regular() {
		err = o.draft.publish()
	}
	if err != nil {
		o.err.Store(new(o.failure(err)))
	}
}

// flush waits for the queue, and returns the first error.
func (o *output) flush() error {
	o.pending.Wait()
	if err := o.err.Load(); err != nil {
		return *err
	}
	return nil
}

// readBack reads this very file, whatever its name has come to stand for.
func (o *output) readBack() (*recording.Recording, error) {
	whole, err := recording.ReadToFit(io.NewSectionReader(o.file, 0, math.MaxInt64), recording.Fit{})
	if err != nil {
		return nil, fmt.Errorf("cannot read %s back: %w", o.path, err)
	}
	return whole, nil
}

func (o *output) close() error {
	err := o.flush()
	close(o.queue)
	if o.regular() {
		defer o.draft.release()
	}
	if closeErr := o.file.Close(); closeErr != nil {
		err = cmp.Or(err, o.failure(closeErr))
	}
	return err
}

// failure names the file as the user knows it.
func (o *output) failure(err error) error {
	if errno, ok := errors.AsType[unix.Errno](err); ok {
		err = errno
	}
	return fmt.Errorf("cannot write the recording to %q: %w", o.path, err)
}
