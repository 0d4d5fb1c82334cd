// Package store keeps the daemon's recordings, jobs and incidents as ordinary
// files. Whatever a method has returned without error is on the disk.
package store

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"
	"time"
)

// unfinished begins the name of a file that is being written.
const unfinished = ".new-"

// A folder is held open, so that renaming a folder above it cannot redirect a write.
type folder struct{ *os.Root }

func openFolder(dir string) (folder, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return folder{}, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return folder{}, err
	}
	f := folder{root}
	if err := f.prepare("."); err != nil {
		root.Close()
		return folder{}, err
	}
	return f, nil
}

// prepare makes a folder, or checks that no other user can write in it.
func (f folder) prepare(dir string) error {
	if err := f.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return f.checkPrivate(dir, 0o022, "written")
}

func (f folder) checkPrivate(name string, forbidden fs.FileMode, verb string) error {
	info, err := f.Stat(name)
	if err != nil {
		return err
	}
	shown := path.Join(f.Name(), name)
	if owner := int(info.Sys().(*syscall.Stat_t).Uid); owner != os.Geteuid() {
		return fmt.Errorf("%s belongs to user %d, and the daemon runs as %d", shown, owner, os.Geteuid())
	}
	if info.Mode()&forbidden != 0 {
		return fmt.Errorf("%s can be %s by other users (mode %04o): run chmod %04o on it", shown, verb, info.Mode().Perm(), info.Mode().Perm()&0o700)
	}
	return nil
}

// lock lasts until the file is closed or the process ends.
func (f folder) lock() (*os.File, error) {
	// Not the folder itself, which any user who can read it could lock.
	file, err := f.OpenFile("lock", os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
		return file, nil
	}
	file.Close()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, fmt.Errorf("another daemon is using %s", f.Name())
	}
	return nil, fmt.Errorf("cannot lock %s: %w", f.Name(), err)
}

// replace writes a file whole or not at all.
func (f folder) replace(name string, write func(io.Writer) error) error {
	temporary := path.Join(path.Dir(name), unfinished+rand.Text())
	file, err := f.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err = cmp.Or(write(file), file.Sync(), file.Close()); err == nil {
		err = f.Rename(temporary, name)
	}
	if err != nil {
		_ = f.Remove(temporary) // or else the next start removes it
		return err
	}
	dir, err := f.Open(path.Dir(name))
	if err != nil {
		return err
	}
	return cmp.Or(dir.Sync(), dir.Close())
}

// stems lists a folder's files that have a suffix, without it, and removes those that a crash left unfinished.
func (f folder) stems(dir, suffix string) (stems []string, err error) {
	if err := f.prepare(dir); err != nil {
		return nil, err
	}
	entries, err := fs.ReadDir(f.FS(), dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), unfinished) {
			_ = f.Remove(path.Join(dir, entry.Name()))
		} else if stem, ok := strings.CutSuffix(entry.Name(), suffix); ok && entry.Type().IsRegular() {
			stems = append(stems, stem)
		}
	}
	return stems, err
}

// NewID returns a name that is unique and shows its time, in UTC.
func NewID() string {
	return time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:6])
}
