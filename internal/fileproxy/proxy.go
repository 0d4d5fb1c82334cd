//go:build linux

package fileproxy

import (
	"errors"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// ErrHung means that a file system did not answer in time, now or a short while ago.
var ErrHung = errors.New("its file system does not answer")

const (
	// A call may take fullPatience. That is divided among the file systems that hang, so that many cannot add up to a long stall.
	fullPatience, leastPatience = time.Second, 100 * time.Millisecond
	// longestCall bounds a call that is late for any other reason.
	longestCall = 10 * time.Second
	// A file system that hung is refused for firstRest, and four times as long each time that it hangs again.
	firstRest, longestRest = 2 * time.Second, 5 * time.Minute
	// maxStuck bounds the children that were killed and cannot die.
	maxStuck = 64
)

// A hang is the last one of a file system.
type hang struct {
	child *child // nil if none could be started
	rest  time.Duration
	until time.Time
}

func (h hang) stuck() bool { return h.child != nil && !h.child.gone.Load() }

// proxy makes one call at a time, for all of the process.
var proxy struct {
	sync.Mutex
	child *child
	hangs map[FileSystem]hang
	cpu   atomic.Int64
}

// CPUTime returns what the children have used, which is part of Lull's cost.
func CPUTime() time.Duration { return time.Duration(proxy.cpu.Load()) }

// Release ends and reaps a child that is idle. Left to end after its parent, it would stay
// a zombie in a container whose first process reaps nothing. A later call starts another.
func Release() {
	proxy.Lock()
	defer proxy.Unlock()
	idle := proxy.child
	if idle == nil || idle.files > 0 {
		return
	}
	idle.abandon()
	proxy.child = nil
	for deadline := time.Now().Add(fullPatience); !idle.gone.Load() && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
}

// call lends the data of a successful reply to take, unless that is nil. A request about an open file names the child that has it.
func (fs FileSystem) call(holder *child, asked request, path string, take func([]byte)) (answer reply, by *child, err error) {
	proxy.Lock()
	defer proxy.Unlock()
	switch {
	case len(path) >= unix.PathMax:
		return answer, nil, unix.ENAMETOOLONG
	case holder != nil && holder != proxy.child, holder == nil && fs.resting():
		return answer, nil, ErrHung
	case proxy.child == nil:
		started, err := startChild()
		if err != nil {
			fs.rest(nil)
			return answer, nil, err
		}
		proxy.child = started
	}
	by = proxy.child
	answer, err = by.ask(asked, path, max(leastPatience, fullPatience/time.Duration(1+len(proxy.hangs))))
	if err != nil {
		by.abandon()
		proxy.child = nil
		fs.rest(by)
		return answer, nil, ErrHung
	}
	proxy.cpu.Add(int64(answer.CPU - by.cpu))
	if by.cpu = answer.CPU; answer.Errno != 0 {
		return answer, by, unix.Errno(answer.Errno)
	}
	switch asked.Op {
	case opOpen, opOpenMapped, opOpenProc:
		by.files++
	case opClose:
		by.files--
	}
	if take != nil {
		take(by.memory.data[:answer.Length])
	}
	return answer, by, nil
}

func (fs FileSystem) resting() bool {
	now, stuck := time.Now(), 0
	maps.DeleteFunc(proxy.hangs, func(_ FileSystem, h hang) bool {
		if h.stuck() {
			stuck++
			return false
		}
		return now.Sub(h.until) > max(h.rest, time.Minute)
	})
	last, hung := proxy.hangs[fs]
	return stuck >= maxStuck || hung && (now.Before(last.until) || last.stuck())
}

func (fs FileSystem) rest(stuck *child) {
	if proxy.hangs == nil {
		proxy.hangs = map[FileSystem]hang{}
	}
	rest := min(max(firstRest, 4*proxy.hangs[fs].rest), longestRest)
	proxy.hangs[fs] = hang{stuck, rest, time.Now().Add(rest)}
}
