//go:build linux

package live

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"lull/internal/tunable"
)

// A cell holds one value: a file, or a device's line in a file.
type cell struct {
	Path, Device string
	// Inode, unless it is 0, tells the file from that of a later cgroup, disk or mount with the same name.
	Inode uint64
}

// fileText is "" for a file that cannot be read.
func fileText(path string) string {
	text, _ := os.ReadFile(path)
	return strings.TrimSpace(string(text))
}

// inodeOf is 0 for a file that is gone.
func inodeOf(path string) uint64 {
	var stat unix.Stat_t
	_ = unix.Stat(path, &stat)
	return stat.Ino
}

// open checks the file that it has opened, so that no other can take its place between the check and a write.
// An os.File would take EAGAIN, which memory.reclaim fails with, for a reason to wait.
func (c cell) open(mode int) (fd int, err error) {
	gone := kindError{os.ErrNotExist, c.Path + " was removed or made anew meanwhile, so there is nothing to measure or put back"}
	if fd, err = unix.Open(c.Path, mode|unix.O_CLOEXEC, 0); errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENODEV) {
		return -1, gone
	} else if err != nil {
		return -1, fmt.Errorf("cannot open %s: %w", c.Path, err)
	}
	var stat unix.Stat_t
	if c.Inode != 0 && (unix.Fstat(fd, &stat) != nil || stat.Ino != c.Inode) {
		unix.Close(fd)
		return -1, gone
	}
	return fd, nil
}

// checkPresent fails only if the file is gone.
func (c cell) checkPresent() error {
	if _, err := c.read(); errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

func (c cell) read() (string, error) {
	fd, err := c.open(unix.O_RDONLY)
	if err != nil {
		return "", err
	}
	file := os.NewFile(uintptr(fd), c.Path)
	defer file.Close()
	content, err := io.ReadAll(file)
	if err != nil {
		return "", err
	}
	lines := strings.Split(strings.TrimSpace(string(content)), "\n")
	if c.Device != "" {
		lines = append(lines, tunable.Lifted(filepath.Base(c.Path), c.Device)) // a device with no line has no limit
		return lines[slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, c.Device+" ") })], nil
	}
	if _, rest, isMenu := strings.Cut(lines[0], "["); isMenu {
		chosen, _, _ := strings.Cut(rest, "]")
		return chosen, nil
	}
	return strings.TrimPrefix(lines[0], "default "), nil
}

// choices lists the words of a menu such as "[none] kyber". It is nil for any other text.
func choices(text string) []string {
	if !strings.Contains(text, "[") {
		return nil
	}
	return strings.Fields(strings.NewReplacer("[", "", "]", "").Replace(text))
}

func offers(text, value string) bool {
	return choices(text) == nil || slices.Contains(choices(text), value)
}

func (c cell) write(value string) error {
	fd, err := c.open(unix.O_WRONLY)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		_, err = unix.Write(fd, []byte(value))
	}
	if err != nil {
		return fmt.Errorf("the kernel refused %s for %s: %w", value, c.Path, err)
	}
	return nil
}

// restore is write, for an earlier value.
func (c cell) restore(value string) error {
	switch name := filepath.Base(c.Path); {
	case name == "memory.max", name == "memory.limit_in_bytes":
		return c.lowerMemory(value)
	case strings.HasPrefix(name, "dirty_") && strings.HasSuffix(name, "_bytes") && value == "0":
		// Only a change of the ratio clears it. The ratio is restored next.
		return cell{Path: strings.TrimSuffix(c.Path, "bytes") + "ratio"}.write("1")
	}
	return c.write(value)
}

// dying is how long a command that died with Lull may take to free its memory.
const dying = 1500 * time.Millisecond

func (c cell) lowerMemory(limit string) (err error) {
	for deadline := time.Now().Add(dying); ; time.Sleep(dying / 30) {
		if err = nil; filepath.Base(c.Path) == "memory.max" {
			err = makeRoom(filepath.Dir(c.Path), tunable.Bytes(limit))
		}
		if err == nil {
			err = c.write(limit)
		}
		if err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

// makeRoom fails unless a cgroup's memory can be brought below a limit by dropping cache or swapping.
// Version 2 kills a process to get below memory.max, where version 1 refuses the write.
func makeRoom(group string, limit float64) error {
	excess := func() float64 {
		current, _ := cell{Path: group + "/memory.current"}.read()
		used := tunable.Bytes(current)
		stat, _ := os.ReadFile(group + "/memory.stat")
		for line := range strings.Lines(string(stat)) {
			if key, amount, _ := strings.Cut(strings.TrimSpace(line), " "); slices.Contains([]string{"active_file", "inactive_file", "slab_reclaimable"}, key) {
				used -= tunable.Bytes(amount)
			}
		}
		return used - limit
	}
	if excess() <= 0 {
		return nil
	}
	current, _ := cell{Path: group + "/memory.current"}.read()
	_ = cell{Path: group + "/memory.reclaim"}.write(strconv.FormatFloat(tunable.Bytes(current)-limit, 'f', 0, 64)) // what counts is the outcome
	if excess() <= 0 {
		return nil
	}
	return errors.New("the cgroup now holds more memory than that, and the kernel would kill one of its processes")
}
