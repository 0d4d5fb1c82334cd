//go:build linux

package live

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"
)

// The journal is a folder with a file for each change that is yet to be undone, and one file of locks. It is not
// synced, since a crash of the machine resets every setting, and a file's name holds the boot's id for that reason.
// Other users can see that there are files, but can open none, and so can take no lock.
const rootJournal = "/run/lull/prove"

// journalFolder is this user's journal.
func journalFolder() (string, error) {
	if os.Geteuid() == 0 {
		return rootJournal, nil
	}
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "lull", "prove"), err
}

var bootID = sync.OnceValue(func() string { return fileText("/proc/sys/kernel/random/boot_id") })

// A slot stands for a disk, a cgroup or another owner of settings. It names the owner's file, and is the byte to lock for it.
type slot int64

func slotOf(owner string) slot {
	hash := fnv.New64a()
	hash.Write([]byte(bootID() + owner))
	return slot(hash.Sum64() >> 2)
}

func (s slot) file() string {
	folder, _ := journalFolder() // a slot is used only once it is locked
	return filepath.Join(folder, fmt.Sprintf("%s-%x.json", bootID(), int64(s)))
}

func (u undo) save() error {
	text, err := json.Marshal(u)
	if file := u.Slot.file(); err == nil {
		if err = os.WriteFile(file+".new", text, 0o600); err == nil {
			err = os.Rename(file+".new", file)
		}
	}
	if err != nil {
		return fmt.Errorf("cannot save the old value: %w", err)
	}
	return nil
}

// forget takes an undo out of the journal. One that stays is found to have nothing to do.
func (u undo) forget() { _ = os.Remove(u.Slot.file()) }

func load(file string) (u undo, err error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return u, err
	}
	values := func() int { return max(1, len(u.Cells)) }
	if json.Unmarshal(text, &u) != nil || (u.Mark == nil) == (len(u.Cells) == 0) || len(u.Wanted) != values() ||
		len(u.Written) != values() && (u.Written != nil || u.Mark != nil) {
		return u, fmt.Errorf("%s is damaged, so what it would put back is not known: remove it to go on", file)
	}
	return u, nil
}

// journalFiles lists the files of this boot in a journal.
func journalFiles(folder string) (files []string) {
	entries, _ := os.ReadDir(folder) // there is none before the first trial
	for _, entry := range entries {
		if ours, _ := filepath.Match(bootID()+"-*.json", entry.Name()); ours {
			files = append(files, filepath.Join(folder, entry.Name()))
		}
	}
	return files
}

// ErrBusy is the error for a setting that another process has locked.
var ErrBusy = errors.New("another lull prove is using this setting, or one of the same disk or cgroup")

// locks belong to the open file, so a child that inherits it holds them too, until both have ended.
type locks struct{ *os.File }

func openLocks() (locks, error) {
	folder, err := journalFolder()
	if err == nil {
		err = os.MkdirAll(folder, 0o755)
	}
	var file *os.File
	if err == nil {
		file, err = os.OpenFile(filepath.Join(folder, "locks"), os.O_RDWR|os.O_CREATE, 0o600)
	}
	if err != nil {
		return locks{}, fmt.Errorf("there is nowhere to save the old value: %w", err)
	}
	return locks{file}, nil
}

func (s slot) lock() *unix.Flock_t {
	return &unix.Flock_t{Type: unix.F_WRLCK, Whence: io.SeekStart, Start: int64(s), Len: 1}
}

func (l locks) take(s slot) error {
	err := unix.FcntlFlock(l.Fd(), unix.F_OFD_SETLK, s.lock())
	if errors.Is(err, unix.EAGAIN) {
		return ErrBusy
	}
	return err
}

// heldByOther asks without taking the lock.
func (l locks) heldByOther(s slot) bool {
	lock := s.lock()
	return unix.FcntlFlock(l.Fd(), unix.F_OFD_GETLK, lock) == nil && lock.Type != unix.F_UNLCK
}
