//go:build linux

package live

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
)

// A Leftover is a setting that has a trial's value.
type Leftover struct {
	Setting, Was, Is string
	// File is its entry in the journal. To remove that is to keep the value.
	File string
	// Running is set if the lull prove that changed it is still there to put it back.
	Running bool
}

// Leftovers lists what this user's and root's trials have changed and not put back. It changes nothing.
func Leftovers() (all []Leftover, err error) {
	files := journalFiles(rootJournal)
	if own, err := journalFolder(); err == nil && own != rootJournal {
		files = slices.Concat(journalFiles(own), files)
	}
	for _, file := range files {
		u, failure := load(file)
		if failure != nil {
			if !errors.Is(failure, os.ErrNotExist) { // a running trial has just put it back
				err = errors.Join(err, failure)
			}
			continue
		}
		left, found := u.outstanding()
		if !found {
			continue
		}
		if held, err := os.Open(filepath.Join(filepath.Dir(file), "locks")); err == nil {
			left.Running = locks{held}.heldByOther(u.Slot)
			held.Close()
		}
		left.File = file
		all = append(all, left)
	}
	return all, err
}

// Recover puts back what this user's earlier trials have left, and lists it. The error is of what is still left.
func Recover() (restored []Leftover, err error) {
	folder, err := journalFolder()
	files := journalFiles(folder)
	if err != nil || files == nil {
		return nil, nil // with no journal, nothing was ever changed
	}
	held, err := openLocks()
	if err != nil {
		return nil, err
	}
	defer held.Close()
	for _, file := range files {
		left, found, failure := held.recover(file)
		if failure == nil && found {
			restored = append(restored, left)
		} else if !errors.Is(failure, ErrBusy) && !errors.Is(failure, os.ErrNotExist) {
			err = errors.Join(err, failure)
		}
	}
	return restored, err
}

func (l locks) recover(file string) (left Leftover, found bool, err error) {
	u, err := load(file)
	if err == nil {
		err = l.take(u.Slot)
	}
	if err == nil {
		u, err = load(file) // its trial may have gone on until the lock was free
	}
	if err != nil {
		return left, false, err
	}
	left, found = u.outstanding()
	err = u.revert()
	if _, gone := os.Stat(file); gone != nil {
		err = nil // what someone else has changed or removed since is theirs
	}
	return left, found, err
}
