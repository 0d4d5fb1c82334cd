//go:build linux

package symbols

import (
	"errors"
	"time"

	"lull/internal/fileproxy"
)

// guarded runs work on other users' files, which may hang or be malformed, unless files have had their time.
// It reports whether the result stands. If not, a later try may do better.
func (f *files) guarded(work func() error) bool {
	err := fileproxy.ErrHung
	f.allowance.spend(func() {
		defer func() {
			if recover() != nil {
				err = nil // a file that breaks a parser has no symbols
			}
		}()
		err = work()
	})
	if errors.Is(err, fileproxy.ErrHung) {
		f.builder.Note("Some user functions have no names, because reading their files took too long.")
		return false
	}
	return true
}

// An allowance bounds the time spent on files: freeTime at once, and a share of the time that passes.
type allowance struct {
	debt time.Duration
	last time.Time
}

const freeTime, timeShare = 10 * time.Second, 10

// spend runs work and reports true, unless the allowance is used up.
func (a *allowance) spend(work func()) bool {
	began := time.Now()
	if a.debt, a.last = max(0, a.debt-began.Sub(a.last)/timeShare), began; a.debt >= freeTime {
		return false
	}
	work()
	a.debt += time.Since(began)
	return true
}
