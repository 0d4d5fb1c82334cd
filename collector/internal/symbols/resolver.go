//go:build linux

// Package symbols turns the addresses of kernel and user stacks into the frames
// of a recording, while the processes and files that explain them still exist.
package symbols

import (
	"hash/maphash"
	"unsafe"

	"lull/recording"
)

const (
	// maxCached bounds each cache of stacks or addresses. A full one starts again.
	maxCached = 1 << 15
	// minStacksJudged is how many user stacks it takes to say that most are cut short.
	minStacksJudged = 32
)

// A Resolver names the functions on stacks. Its methods must be called from the
// goroutine that owns the Builder. All times are CLOCK_MONOTONIC in nanoseconds.
type Resolver struct {
	builder   *recording.Builder
	kernel    *kernel
	processes *processes
	files     *files
	jit       *jit

	seed                 maphash.Seed
	stacks               map[stackKey]resolved
	frames               []recording.FrameID
	unwound              []uint64
	userStacks, cutShort int
	// deep holds the hashes of the deep stacks in the recording, which have storedFrames in all.
	deep         map[uint64]bool
	storedFrames int
}

type stackKey struct{ kernel, user, view uint64 }

type resolved struct {
	id       recording.StackID
	cutShort bool
}

// NewResolver returns a resolver that adds to b. It starts reading the kernel's
// symbols in the background.
func NewResolver(b *recording.Builder) *Resolver {
	return newResolver(b, kallsymsPath)
}

func newResolver(b *recording.Builder, kallsyms string) *Resolver {
	files := &files{builder: b, debugRoot: "/usr/lib/debug", budget: filesBudget, cache: map[fileHandle]*file{}}
	return &Resolver{
		builder:   b,
		kernel:    newKernel(b, kallsyms),
		processes: &processes{spaces: map[int]*space{}},
		files:     files,
		jit:       &jit{files: files, maps: map[*space]*perfMap{}},
		deep:      map[uint64]bool{},
		seed:      maphash.MakeSeed(),
		stacks:    map[stackKey]resolved{},
	}
}

// Stack returns the stack that process pid had at the given time. Both halves
// start at the leaf, and either may be empty. It keeps no reference to them.
func (r *Resolver) Stack(pid int, at uint64, kernel, user []uint64) recording.StackID {
	var mappings view
	if len(user) > 0 {
		mappings = r.processes.view(pid, at)
	}
	key := stackKey{hash(r.seed, kernel), hash(r.seed, user), mappings.id()}
	stack, known := r.stacks[key]
	if !known {
		r.frames, r.files.postponed = r.frames[:0], false
		kernelSettled := r.appendKernel(at, kernel)
		if len(user) > 0 && mappings.find(user[0]) == nil {
			mappings = r.processes.refresh(pid, at)
			key.view = mappings.id()
		}
		named := r.appendUser(pid, at, mappings, user)
		kept := named.kept
		// Go always has frame pointers, and its runtime has stacks of one frame.
		stack = resolved{r.store(kept), !named.inGo && (kept == 1 || kept == 2 && len(user) > 2)}
		if kernelSettled && !named.madeAtRunTime && !r.files.postponed && (len(user) == 0 || kept > 0) {
			remember(r.stacks, key, stack)
		}
	}
	if len(user) > 0 {
		r.judgeUnwinding(stack.cutShort)
	}
	return stack.id
}

// NamesKernel waits for the kernel's symbols, and reports whether they could be read.
func (r *Resolver) NamesKernel() bool {
	r.kernel.await()
	return len(r.kernel.all.symbols) > 0
}

// AddKernelSymbol names code that the kernel loaded after the resolver was
// made, such as a BPF program. It spares reading all symbols again.
func (r *Resolver) AddKernelSymbol(addr, size uint64, name string) {
	if r.kernel.add(addr, size, name) {
		clear(r.stacks)
	}
}

// Close drops the resolver's tables. It must not be used afterwards.
func (r *Resolver) Close() {
	if r.files != nil {
		r.files.mounts.Close()
	}
	*r = Resolver{}
}

// appendKernel reports whether a later call would give the same frames.
func (r *Resolver) appendKernel(at uint64, addrs []uint64) (settled bool) {
	settled = true
	for i, addr := range addrs {
		frame, sure := r.kernel.frame(callSite(i, addr), at)
		r.frames = append(r.frames, frame)
		settled = settled && sure
	}
	return settled
}

// userFrames describes the user half of a stack.
type userFrames struct {
	// kept counts the addresses that lay in mapped code. From the first that
	// does not, the unwinder was following something other than frame pointers.
	kept                int
	inGo, madeAtRunTime bool
}

func (r *Resolver) appendUser(pid int, at uint64, mappings view, addrs []uint64) (user userFrames) {
	r.files.now = at
	for i, addr := range addrs {
		addr = callSite(i, addr)
		mapping := mappings.find(addr)
		if mapping == nil {
			if i == 0 {
				r.frames = append(r.frames, r.builder.Frame(recording.Frame{Function: recording.UnknownFunction}))
			}
			break
		}
		frame, inGo := r.files.frame(pid, mapping, addr)
		if path := mapping.file.Value().path; isAnonymous(path) {
			if name := r.jit.name(r.processes.at(pid, at), at, addr); name != "" {
				frame = r.builder.Frame(recording.Frame{Function: name, Module: "[jit]"})
			}
			user.madeAtRunTime = true
		}
		r.frames, user.kept, user.inGo = append(r.frames, frame), i+1, user.inGo || inGo
	}
	return user
}

// callSite moves a return address back into its call, which may be the last
// instruction of a function.
func callSite(depth int, addr uint64) uint64 {
	if depth == 0 {
		return addr
	}
	return addr - 1
}

func (r *Resolver) judgeUnwinding(cutShort bool) {
	r.userStacks++
	if !cutShort {
		return
	}
	r.cutShort++
	if r.cutShort%minStacksJudged == 0 && 3*r.cutShort > 2*r.userStacks {
		r.builder.Note(recording.NoteShortStacks)
	}
}

func hash[T uint64 | recording.FrameID](seed maphash.Seed, items []T) uint64 {
	return maphash.Bytes(seed, unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(items))), int(unsafe.Sizeof(T(0)))*len(items)))
}

func remember[K comparable, V any](cache map[K]V, key K, value V) {
	if len(cache) >= maxCached {
		clear(cache)
	}
	cache[key] = value
}
