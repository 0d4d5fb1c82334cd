//go:build linux

package prove

import (
	"os"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	leastCold = 1 << 20 // bytes; a smaller file costs too little to matter
	mostSeen  = 1 << 30 // bytes of a file that are looked at
)

// coldFiles lists the files that a command names, and of which under a tenth is in the page cache.
// The first run would leave them there, and no later one would wait for the disk as it did.
func coldFiles(command []string) (cold []string) {
	parts := strings.FieldsFunc(strings.Join(command, " "), func(r rune) bool { return strings.ContainsRune(" \t\n=<>|&;()'\"", r) })
	for _, arg := range command {
		_, value, _ := strings.Cut(arg, "=")
		parts = append(parts, arg, value) // a name may have spaces
	}
	for _, path := range parts {
		if !slices.Contains(cold, path) && isCold(path) {
			cold = append(cold, path)
		}
	}
	return cold
}

// openRegular opens no device or pipe, for which opening alone has effects.
func openRegular(path string) (file *os.File, size int64) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil, 0
	}
	file, _ = os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	return file, info.Size()
}

func isCold(path string) bool {
	file, size := openRegular(path)
	if file == nil {
		return false
	}
	defer file.Close()
	view, err := unix.Mmap(int(file.Fd()), 0, int(min(size, mostSeen)), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return false
	}
	defer unix.Munmap(view) //nolint:errcheck // it is a whole mapping of this function's own
	pages := make([]byte, (len(view)+os.Getpagesize()-1)/os.Getpagesize())
	_, _, errno := unix.Syscall(unix.SYS_MINCORE, uintptr(unsafe.Pointer(&view[0])), uintptr(len(view)), uintptr(unsafe.Pointer(&pages[0])))
	cached := 0
	for _, page := range pages {
		cached += int(page & 1)
	}
	return errno == 0 && size >= leastCold && cached < len(pages)/10
}

// evict drops files' clean pages. If that fails, the trial finds that the slowdown did not recur.
func evict(paths []string) {
	for _, path := range paths {
		if file, _ := openRegular(path); file != nil {
			_ = unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED)
			file.Close()
		}
	}
}
