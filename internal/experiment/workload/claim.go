//go:build linux

package workload

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// claimDevice opens a block device for writing, unless anything else uses it.
// While it is open, the kernel lets nothing mount it.
func claimDevice(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_EXCL, 0)
	if errors.Is(err, unix.EBUSY) {
		return nil, fmt.Errorf("%s is mounted or busy, so Lull will not write to it", path)
	} else if err != nil {
		return nil, err
	}
	// udev opens a device for a moment whenever a writer has closed it.
	for tries := 5; ; tries-- {
		user := userOf(overlapping(path))
		if user == "" {
			return file, nil
		}
		if tries == 0 {
			file.Close()
			return nil, fmt.Errorf("%s is busy, in use by %s, so Lull will not write to it", path, user)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// deviceNumber returns "major:minor", or "" if path is no block device.
func deviceNumber(path string) string {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFBLK {
		return ""
	}
	return fmt.Sprintf("%d:%d", unix.Major(stat.Rdev), unix.Minor(stat.Rdev))
}

// overlapping returns the numbers of a device, and of its partitions or its whole disk.
func overlapping(path string) []string {
	numbers := []string{deviceNumber(path)}
	folder := "/sys/dev/block/" + numbers[0]
	partitions, _ := filepath.Glob(folder + "/*/partition")
	files := []string{folder + "/../dev"}
	if _, err := os.Stat(folder + "/partition"); err != nil {
		files = nil
	}
	for _, partition := range partitions {
		files = append(files, filepath.Join(filepath.Dir(partition), "dev"))
	}
	for _, file := range files {
		if text, err := os.ReadFile(file); err == nil {
			numbers = append(numbers, strings.TrimSpace(string(text)))
		}
	}
	return numbers
}

// userOf names a user that O_EXCL does not notice: a loop device, or a process such as a virtual machine.
func userOf(numbers []string) string {
	// Only names under /dev are followed, since a stat on a dead mount would hang.
	isOurs := func(name string) bool {
		return strings.HasPrefix(name, "/dev/") && slices.Contains(numbers, deviceNumber(name))
	}
	loops, _ := filepath.Glob("/sys/block/*/loop/backing_file")
	for _, loop := range loops {
		if name, _ := os.ReadFile(loop); isOurs(strings.TrimSpace(string(name))) {
			return strings.Split(loop, "/")[3]
		}
	}
	links, _ := filepath.Glob("/proc/[0-9]*/fd/*")
	for _, link := range links {
		pid := strings.Split(link, "/")[2]
		if name, _ := os.Readlink(link); pid != strconv.Itoa(os.Getpid()) && isOurs(name) {
			return "process " + pid
		}
	}
	return ""
}
