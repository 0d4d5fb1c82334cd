package store

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

// leastRoom is the free space, in bytes, below which an incident's two recordings may not fit.
const leastRoom = 1 << 20

// Problem says why the store cannot be written, or returns "".
func (s *Store) Problem() string {
	if waiting, err := s.Incidents.backlog(); waiting > 0 {
		return fmt.Sprintf("cannot store incidents (%d waiting): %v", waiting, withoutPath(err))
	}
	if waiting, err := s.Jobs.backlog(); waiting > 0 {
		return fmt.Sprintf("cannot store the states of jobs (%d waiting): %v", waiting, withoutPath(err))
	}
	if s.full() {
		return "the disk of " + s.folder.Name() + " is full"
	}
	return ""
}

// withoutPath drops the name of a temporary file.
func withoutPath(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	return err
}

// full is false for a file system that states no size.
func (s *Store) full() bool {
	var disk syscall.Statfs_t
	if syscall.Fstatfs(int(s.lock.Fd()), &disk) != nil {
		return false
	}
	free := disk.Bavail
	if os.Geteuid() == 0 {
		free = disk.Bfree
	}
	noBlocks, noInodes := disk.Blocks > 0 && free*uint64(disk.Bsize) < leastRoom, disk.Files > 0 && disk.Ffree == 0
	return noBlocks || noInodes
}
