//go:build linux

package live

import (
	"errors"
	"fmt"
	"os"
	"slices"
)

// An undo takes a setting and those that it moves back to earlier values. It is what the journal holds.
type undo struct {
	// Slot is that of the setting's owner.
	Slot slot
	// Cells are the setting's files. An affinity has none, and has the Mark of its processes.
	Cells []cell
	Mark  *mark
	// Wanted has a value for each cell, or the one affinity.
	Wanted []string
	// Written is what they read after Lull's write. It is nil while files are written, when any value may be Lull's.
	Written []string
}

// ErrLeft is in the error for a setting that does not have the value that it had.
var ErrLeft = errors.New("a setting is not as it was")

func changedByOther(setting, was, is string) error {
	return kindError{ErrLeft, fmt.Sprintf("someone else changed %s to %s meanwhile, so it is left at that (it was %s)", setting, is, was)}
}

func notPutBack(setting, was, is string, cause error) error {
	return kindError{ErrLeft, fmt.Sprintf("%s is left at %s, and could not be put back to %s: %v. Once it can be, lull prove --undo does it", setting, is, was, cause)}
}

// A kindError has words of its own, and is one of this package's errors to errors.Is.
type kindError struct {
	kind error
	text string
}

func (e kindError) Error() string { return e.text }
func (e kindError) Unwrap() error { return e.kind }

const affinityName = "the CPU affinity"

// revert performs an undo, and takes it out of the journal unless it is to be tried again.
func (u undo) revert() error {
	if u.Mark != nil {
		return u.revertAffinity()
	}
	if err := u.Cells[0].checkPresent(); err != nil {
		u.forget()
		return err
	}
	spared, left := u.spareOthers()
	if spared.Cells == nil {
		u.forget()
		return left
	}
	_ = spared.save() // the settings go back even if the journal's disk is full
	if err := spared.perform(); err != nil {
		spared.Written = readAll(spared.Cells)
		_ = spared.save()
		return errors.Join(left, err)
	}
	u.forget()
	return left
}

func (u undo) revertAffinity() error {
	other, err := u.Mark.recall(u.Written[0], u.Wanted[0])
	if err != nil {
		return notPutBack(affinityName, u.Wanted[0], u.Written[0], err)
	}
	if u.forget(); other != "" {
		return changedByOther(affinityName, u.Wanted[0], other)
	}
	return nil
}

// outstanding returns the first setting that revert would change.
func (u undo) outstanding() (_ Leftover, found bool) {
	if u.Mark != nil {
		pids := u.Mark.processes()
		if len(pids) == 0 {
			return Leftover{}, false
		}
		return Leftover{Setting: fmt.Sprint(affinityName, " of process ", slices.Min(pids)), Was: u.Wanted[0], Is: u.Written[0]}, true
	}
	if u.Cells[0].checkPresent() != nil {
		return Leftover{}, false
	}
	spared, _ := u.spareOthers()
	for i, now := range readAll(spared.Cells) {
		if now != spared.Wanted[i] && now != "" {
			return Leftover{Setting: u.Cells[i].Path, Was: u.Wanted[i], Is: now}, true
		}
	}
	return Leftover{}, false
}

// readAll gives "" for a file that is gone, as a scheduler's own settings are under another.
func readAll(cells []cell) []string {
	values := make([]string, len(cells))
	for i, c := range cells {
		values[i], _ = c.read()
	}
	return values
}

// spareOthers returns an undo that keeps what someone else has written since, and an error for each such value.
func (u undo) spareOthers() (undo, error) {
	if u.Written == nil {
		return u, nil
	}
	var left []error
	spared := undo{Slot: u.Slot, Cells: u.Cells, Wanted: slices.Clone(u.Wanted)}
	for i, now := range readAll(u.Cells) {
		if now == u.Written[i] || now == "" {
			continue
		}
		left = append(left, changedByOther(u.Cells[i].Path, u.Wanted[i], now))
		if spared.Wanted[i] = now; i == 0 {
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
		left = append(left, notPutBack(u.Cells[i].Path, u.Wanted[i], now, causes[i]))
	}
	return errors.Join(left...)
}
