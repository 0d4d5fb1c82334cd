//go:build linux

package live

import (
	"errors"
	"fmt"
	"os"
	"slices"
)

// An undo takes a setting and those that it moves back to earlier values.
type undo struct {
	Cells  []cell
	Wanted []string
	// Written is what they read after Lull's write. It is nil during a write, when any value may be Lull's.
	Written []string
}

// A LeftError says that a setting does not have the value that it had.
type LeftError struct {
	Setting, Was, Is string
	// Cause is why it could not be put back, or nil if someone else changed it.
	Cause error
}

func (e *LeftError) Error() string {
	if e.Cause == nil {
		return fmt.Sprintf("someone else changed %s to %s meanwhile, so it is left at that (it was %s)", e.Setting, e.Is, e.Was)
	}
	return fmt.Sprintf("%s is left at %s, and could not be put back to %s: %v", e.Setting, e.Is, e.Was, e.Cause)
}

// readAll gives "" for a file that is gone, as a scheduler's own settings are under another.
func readAll(cells []cell) []string {
	values := make([]string, len(cells))
	for i, c := range cells {
		var err error
		if values[i], err = c.read(); errors.Is(err, errMixed) {
			values[i] = "different values"
		}
	}
	return values
}

// spareOthers returns an undo that keeps what someone else has written since, and an error for each such value.
func (u undo) spareOthers() (undo, error) {
	if u.Written == nil {
		return u, nil
	}
	var left []error
	spared := undo{Cells: u.Cells, Wanted: slices.Clone(u.Wanted)}
	for i, now := range readAll(u.Cells) {
		if now == u.Written[i] || now == "" {
			continue
		}
		left = append(left, &LeftError{Setting: u.Cells[i].String(), Was: u.Wanted[i], Is: now})
		switch spared.Wanted[i] = now; {
		case u.Cells[i].Path == "":
			// The threads that nobody else has touched still go back.
			return undo{}, errors.Join(left[0], u.Cells[0].Threads.setAffinity(u.Wanted[0], u.Written[0]))
		case i == 0:
			return undo{}, left[0] // the rest follow from that value
		}
	}
	return spared, errors.Join(left...)
}

// perform writes the wanted values in order, and checks each at the end, since one may move another.
func (u undo) perform() error {
	causes := make([]error, len(u.Cells))
	for i, c := range u.Cells {
		if now, err := c.read(); now != u.Wanted[i] && !errors.Is(err, os.ErrNotExist) {
			causes[i] = c.restore(u.Wanted[i])
		}
	}
	var left []error
	for i, now := range readAll(u.Cells) {
		if now == u.Wanted[i] || now == "" {
			continue
		}
		if causes[i] == nil {
			causes[i] = errors.New("the kernel did not keep the value")
		}
		left = append(left, &LeftError{u.Cells[i].String(), u.Wanted[i], now, causes[i]})
	}
	return errors.Join(left...)
}
