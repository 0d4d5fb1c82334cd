package recording

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// ReadFile reads the recording at path, as [Read] does. Errors name the path.
func ReadFile(path string) (*Recording, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	recording, err := Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, withoutPath(err))
	}
	return recording, nil
}

// WriteFile stores a recording that only its owner can read. An earlier file
// at path stays whole until the new one is on the disk. A device or a pipe,
// such as /dev/stdout, is written to and not replaced.
func WriteFile(path string, recording *Recording) error {
	write := replaceFile
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		write = writeSpecial
	}
	if err := write(path, recording); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, withoutPath(err))
	}
	return nil
}

func writeSpecial(path string, recording *Recording) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return cmp.Or(Write(file, recording), file.Close())
}

func replaceFile(path string, recording *Recording) error {
	// Opening through a link leaves it to the kernel to refuse one that another user planted.
	if linked, err := os.OpenFile(path, os.O_WRONLY, 0); err == nil {
		linked.Close()
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".lull-*")
	if err != nil {
		return err
	}
	if err = cmp.Or(Write(file, recording), file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		os.Remove(file.Name())
		return err
	}
	// The file is in place, and not every file system can sync a folder.
	if folder, err := os.Open(filepath.Dir(path)); err == nil {
		_ = folder.Sync()
		folder.Close()
	}
	return nil
}

// withoutPath drops a path that the caller states itself, or that is temporary.
func withoutPath(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}
