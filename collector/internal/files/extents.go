//go:build linux

package files

import (
	"errors"
	"fmt"
	"math"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"lull/recording"
)

// An Identity is a file's path, and the number of the inode that must be found there.
type Identity struct {
	Path  string
	Inode uint64
}

// A Layout describes the first recording.MostExtents extents of a file.
type Layout struct {
	// Extents counts the runs of blocks that are apart on the device.
	Extents uint64
	// These are in bytes.
	Mapped, Unwritten, Shared uint64
}

// These are of linux/fiemap.h.
const (
	ioctlFiemap     = 0xc020660b
	extentLast      = 0x1
	extentUnknown   = 0x2 // it has no place on the device yet
	extentEncoded   = 0x8 // compressed, so its length is not that on the device
	extentUnwritten = 0x800
	extentShared    = 0x2000
)

type extent struct {
	logical, physical, length uint64
	_                         [2]uint64
	flags                     uint32
	_                         [3]uint32
}

type extentMap struct {
	start, length       uint64
	flags, mapped, room uint32
	_                   uint32
	extents             [512]extent
}

// open opens nothing but that very file, so that it has no effect on a device or a pipe that took its name.
func (id Identity) open() (int, error) {
	handle, err := unix.Open(id.Path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(handle)
	var found unix.Stat_t
	if unix.Fstat(handle, &found) != nil || found.Mode&unix.S_IFMT != unix.S_IFREG || found.Ino != id.Inode {
		return 0, errors.New("another file has taken its name")
	}
	return unix.Open(fmt.Sprint("/proc/self/fd/", handle), unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
}

// ReadLayout asks the file system for a file's extents. It reads no data and writes nothing back.
func ReadLayout(id Identity) (layout Layout, err error) {
	file, err := id.open()
	if err != nil {
		return layout, err
	}
	defer unix.Close(file)
	var next uint64 // on the device
	request := &extentMap{}
	for seen := 0; seen < recording.MostExtents; seen += len(request.extents) {
		request.length, request.room = math.MaxUint64-request.start, uint32(len(request.extents))
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(file), ioctlFiemap, uintptr(unsafe.Pointer(request))); errno != 0 {
			return layout, errno
		}
		for _, e := range request.extents[:request.mapped] {
			layout.add(e, e.physical == next)
			next, request.start = e.physical+e.length, e.logical+e.length
		}
		if request.mapped == 0 || request.extents[request.mapped-1].flags&extentLast != 0 {
			break
		}
	}
	return layout, nil
}

func (l *Layout) add(e extent, adjoins bool) {
	if e.flags&extentUnknown != 0 {
		return
	}
	if l.Mapped += e.length; l.Extents == 0 || !adjoins && e.flags&extentEncoded == 0 {
		l.Extents++
	}
	if e.flags&extentUnwritten != 0 {
		l.Unwritten += e.length
	}
	if e.flags&extentShared != 0 {
		l.Shared += e.length
	}
}

const (
	filesAtOnce = 8
	// The time between two looks at a file doubles up to longestGap.
	firstGap, longestGap = 50 * time.Millisecond, 5 * time.Second
	patience             = 15 * time.Millisecond
)

// An Inspector reads layouts in the background, since a file system may take any time. Its zero value is ready for use.
type Inspector[K comparable] struct {
	looks   map[K]look
	running chan map[K]Layout
}

type look struct{ due, gap time.Duration }

// Inspect starts on those of the files that are due, and waits a moment. It returns the
// layouts that are ready, which may be those of an earlier call.
func (in *Inspector[K]) Inspect(wanted map[K]Identity, now time.Duration) map[K]Layout {
	wait := time.Duration(0)
	if in.running == nil {
		due := in.takeDue(wanted, now)
		if len(due) == 0 {
			return nil
		}
		in.running, wait = make(chan map[K]Layout, 1), patience
		go readLayouts(due, in.running)
	}
	if len(in.running) > 0 {
		wait = patience // so that the choice below is not left to chance
	}
	select {
	case layouts := <-in.running:
		in.running = nil
		return layouts
	case <-time.After(wait):
		return nil
	}
}

func (in *Inspector[K]) takeDue(wanted map[K]Identity, now time.Duration) map[K]Identity {
	if in.looks == nil {
		in.looks = map[K]look{}
	}
	due := map[K]Identity{}
	for key, id := range wanted {
		if last := in.looks[key]; last.due <= now && len(due) < filesAtOnce {
			gap := min(max(2*last.gap, firstGap), longestGap)
			due[key], in.looks[key] = id, look{now + gap, gap}
		}
	}
	return due
}

// readLayouts leaves out the files that are gone or closed to the recorder.
func readLayouts[K comparable](due map[K]Identity, done chan<- map[K]Layout) {
	layouts := map[K]Layout{}
	for key, id := range due {
		if layout, err := ReadLayout(id); err == nil {
			layouts[key] = layout
		}
	}
	done <- layouts
}
