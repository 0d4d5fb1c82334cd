//go:build linux

package symbols

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"
	"time"
	"weak"

	"lull/collector/internal/monotonic"
	"lull/recording"
)

const (
	// bpfModule is the module under which kallsyms lists BPF programs.
	bpfModule = "bpf"
	// maxAdded bounds the symbols kept from AddKernelSymbol. Reloading finds older ones.
	maxAdded = 1024
	// Reading kallsyms takes some 50 ms, so the pause between two readings doubles up to a limit.
	firstReloadPause = uint64(time.Second)
	lastReloadPause  = uint64(time.Minute)
)

// kernel names addresses in the kernel, its modules and BPF programs.
type kernel struct {
	builder *recording.Builder
	path    string
	first   chan firstReading // nil once received
	all     *kernelTable      // as first read
	modules *kernelTable      // as last read
	added   []addedSymbol
	frames  map[uint64]recording.FrameID

	readAt, nextReload, pause uint64
}

type firstReading struct {
	table *kernelTable
	err   error
}

type addedSymbol struct {
	addr, size uint64
	name       string
}

// inUse lets a resolver that takes over from another share its table, which takes several megabytes and never changes.
var inUse atomic.Pointer[weak.Pointer[kernelTable]]

func newKernel(b *recording.Builder, path string) *kernel {
	k := &kernel{builder: b, path: path, frames: map[uint64]recording.FrameID{}, readAt: monotonic.Now(), pause: firstReloadPause}
	if table := inUse.Load(); table != nil && path == kallsymsPath {
		if k.all, k.modules = table.Value(), new(kernelTable); k.all != nil {
			return k // modules may have changed, and are read when one is met
		}
	}
	first := make(chan firstReading, 1)
	k.first = first
	go func() {
		table, err := readKallsyms(path, false)
		if err == nil && path == kallsymsPath {
			inUse.Store(new(weak.Make(table)))
		}
		first <- firstReading{table, err}
	}()
	return k
}

// add reports whether the symbol covers addresses that were named before.
func (k *kernel) add(addr, size uint64, name string) (renamed bool) {
	if addr == 0 {
		return false
	}
	if len(k.added) == maxAdded {
		k.added = slices.Delete(k.added, 0, maxAdded/2)
	}
	k.added = append(k.added, addedSymbol{addr, size, name})
	for known := range k.frames {
		if known-addr < size {
			delete(k.frames, known)
			renamed = true
		}
	}
	return renamed
}

// frame names an address seen at the given time. The frame is not settled if
// the address may belong to code that a later reading will list.
func (k *kernel) frame(addr, at uint64) (id recording.FrameID, settled bool) {
	if id, known := k.frames[addr]; known {
		return id, true
	}
	k.await()
	name, module, settled := k.find(addr)
	if !settled && at >= k.readAt && k.reload() {
		name, module, _ = k.find(addr)
		settled = true
	}
	settled = settled || at < k.readAt
	id = k.builder.Frame(recording.Frame{Function: cmp.Or(readable(name), recording.UnknownFunction), Module: module, Kernel: true})
	if settled {
		remember(k.frames, addr, id)
	}
	return id, settled
}

func (k *kernel) find(addr uint64) (name, module string, sure bool) {
	for _, symbol := range slices.Backward(k.added) {
		if addr-symbol.addr < symbol.size {
			return symbol.name, bpfModule, true
		}
	}
	if name, module, enclosed := k.all.find(addr); enclosed && module == "" || len(k.all.symbols) == 0 {
		return name, "", true
	}
	if name, module, enclosed := k.modules.find(addr); module != "" {
		return name, module, enclosed
	}
	return "", "", false
}

func (k *kernel) await() {
	if k.first == nil {
		return
	}
	reading := <-k.first
	k.first, k.all, k.modules = nil, reading.table, reading.table
	if reading.err != nil {
		k.builder.Note(fmt.Sprintf("Kernel functions have no names, so time in the kernel cannot be placed, and waits only in part: %v.", reading.err))
	}
}

func (k *kernel) reload() bool {
	now := monotonic.Now()
	if now < k.nextReload {
		return false
	}
	k.nextReload, k.pause = now+k.pause, min(2*k.pause, lastReloadPause)
	table, err := readKallsyms(k.path, true)
	if err != nil {
		return false
	}
	k.modules, k.readAt = table, now
	return true
}
