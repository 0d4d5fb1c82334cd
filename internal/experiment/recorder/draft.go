//go:build linux

package recorder

import (
	"crypto/rand"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"lull/internal/sudo"
)

// OlderSuffix is added to the name of a file that made way for a newer one, as perf does.
const OlderSuffix = ".old"

// firstPiece is the room, in bytes, without which recording does not begin.
const firstPiece = 8 << 10

// A draft is a file that will replace its target. Until then it has no name, so a kill leaves nothing behind.
type draft struct {
	file   *os.File
	target string
	// temporary is the file's name meanwhile, on a file system that cannot do without one.
	temporary string
	published bool
	// older is where a file at the target is moved to, or "" if that is to be lost. kept is true once one was.
	older string
	kept  bool
	// folder holds the claim on the target's name.
	folder *os.File
}

func openDraft(target string, keepOlder bool) (*draft, error) {
	d := &draft{target: target}
	if keepOlder {
		d.older = target + OlderSuffix
		if info, err := os.Lstat(d.older); err == nil && info.IsDir() {
			return nil, fmt.Errorf("the earlier one cannot be kept, since %s is a folder", d.older)
		}
	}
	err := d.claim()
	if err == nil {
		err = d.create()
	}
	if err != nil {
		d.file.Close()
		d.release()
		return nil, err
	}
	return d, nil
}

// claim keeps other recorders from the target's name. The file cannot carry that lock, since it may not exist yet and is
// to be replaced. So one byte of the folder stands for the name. A folder takes only shared locks: take one, and look for another.
func (d *draft) claim() error {
	name := fnv.New64a()
	name.Write([]byte(filepath.Base(d.target)))
	mine := unix.Flock_t{Type: unix.F_RDLCK, Start: int64(name.Sum64() >> 2), Len: 1}
	other := mine
	other.Type = unix.F_WRLCK
	// A folder that cannot be read or locked may still be written to.
	d.folder, _ = os.Open(filepath.Dir(d.target))
	locked := unix.FcntlFlock(d.folder.Fd(), unix.F_OFD_SETLK, &mine) == nil
	if locked && unix.FcntlFlock(d.folder.Fd(), unix.F_OFD_GETLK, &other) == nil && other.Type != unix.F_UNLCK {
		return errors.New("another lull is recording to it: choose another file with -o")
	}
	return nil
}

func (d *draft) create() (err error) {
	d.file, err = os.OpenFile(filepath.Dir(d.target), os.O_RDWR|unix.O_TMPFILE, 0o600)
	if errors.Is(err, unix.EOPNOTSUPP) {
		d.temporary = d.hiddenName()
		d.file, err = os.OpenFile(d.temporary, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	}
	if err != nil {
		return err
	}
	_ = d.file.Chmod(0o600) // some file systems have no modes
	sudo.HandOver(d.file)
	// A disk that is already full still lets an empty file be made.
	if _, err := d.file.WriteAt(make([]byte, firstPiece), 0); err != nil {
		return err
	}
	return d.file.Truncate(0)
}

func (d *draft) hiddenName() string {
	return filepath.Join(filepath.Dir(d.target), ".lull-"+rand.Text())
}

// publish gives the file its target's name, once.
func (d *draft) publish() error {
	if d.published {
		return nil
	}
	d.published = true
	if d.older != "" {
		err := os.Rename(d.target, d.older)
		if d.kept = err == nil; !d.kept && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if d.temporary == "" {
		// A link cannot replace a file, as a rename can.
		if err := d.link(d.target); !errors.Is(err, unix.EEXIST) {
			return err
		}
		d.temporary = d.hiddenName()
		if err := d.link(d.temporary); err != nil {
			return err
		}
	}
	return os.Rename(d.temporary, d.target)
}

func (d *draft) link(name string) error {
	return unix.Linkat(unix.AT_FDCWD, fmt.Sprint("/proc/self/fd/", d.file.Fd()), unix.AT_FDCWD, name, unix.AT_SYMLINK_FOLLOW)
}

// release gives up the name, and removes a file that never got it.
func (d *draft) release() {
	if d.temporary != "" {
		os.Remove(d.temporary)
	}
	d.folder.Close()
}
