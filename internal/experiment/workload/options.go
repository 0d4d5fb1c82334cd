// Package workload is the built-in I/O workload. It is meant to have a process
// to itself, and tells the recorder of its phases through a [Reporter].
package workload

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A Phase is a kind of work.
type Phase string

// The phases.
const (
	Write       Phase = "write"
	Rewrite     Phase = "rewrite"
	Read        Phase = "read"
	Reread      Phase = "reread"
	RandomRead  Phase = "random-read"
	RandomWrite Phase = "random-write"
	CharWrite   Phase = "char-write"
	CharRead    Phase = "char-read"
	CreateFiles Phase = "create-files"
	ReadFiles   Phase = "read-files"
	DeleteFiles Phase = "delete-files"
)

// Phases returns every phase, in the usual order.
func Phases() []Phase {
	return []Phase{Write, Rewrite, Read, Reread, RandomRead, RandomWrite, CharWrite, CharRead, CreateFiles, ReadFiles, DeleteFiles}
}

func (p Phase) writes() bool {
	return p.allocates() || p == Rewrite || p == RandomWrite || p == CreateFiles || p == DeleteFiles
}
func (p Phase) allocates() bool  { return p == Write || p == CharWrite }
func (p Phase) random() bool     { return p == RandomRead || p == RandomWrite }
func (p Phase) byChar() bool     { return p == CharWrite || p == CharRead }
func (p Phase) smallFiles() bool { return p == CreateFiles || p == ReadFiles || p == DeleteFiles }

// The values of Options.Sync.
const (
	SyncNone = "none"
	SyncEnd  = "end"
	SyncEach = "each"
)

// The values of Options.Cache.
const (
	Cold = "cold"
	Warm = "warm"
)

// The values of Options.Engine.
const (
	EngineSync  = "sync"
	EngineAIO   = "aio"
	EngineURing = "io_uring"
)

// Defaults and bounds.
const (
	DefaultSize  = 512 << 20
	DefaultFiles = 4096
	// DefaultLimit ends a phase when neither a size nor a duration was given.
	DefaultLimit = 5 * time.Second

	largeBlock = 1 << 20
	smallBlock = 4 << 10
	maxBlock   = 1 << 30
	maxThreads = 1024
	maxDepth   = 4096
	maxFiles   = 100_000_000
)

// Options say how the work is done. Every zero value stands for the default.
type Options struct {
	// Size is the bytes that one pass covers, shared among the threads.
	Size int64
	// Duration keeps a phase going for this long, over as many passes as it takes.
	Duration time.Duration
	// Limit ends a phase's only pass early. Duration overrides it.
	Limit     time.Duration
	BlockSize int64
	Threads   int
	// Depth is the requests that each thread keeps in flight.
	Depth int
	// Files is the number of small files.
	Files      int
	Sync       string
	Cache      string
	Engine     string
	Direct     bool
	Mmap       bool
	LockMemory bool
}

// Validate finds the faults that do not depend on the target.
func (o Options) Validate() error {
	for _, err := range []error{
		oneOf("--sync", o.Sync, SyncNone, SyncEnd, SyncEach),
		oneOf("--cache", o.Cache, Cold, Warm),
		oneOf("--engine", o.Engine, EngineSync, EngineAIO, EngineURing),
		within("--threads", o.Threads, maxThreads),
		within("--depth", o.Depth, maxDepth),
		within("--files", o.Files, maxFiles),
	} {
		if err != nil {
			return err
		}
	}
	switch {
	case o.Size < 0 || o.BlockSize < 0 || o.Duration < 0:
		return errors.New("a size or a duration cannot be negative")
	case o.BlockSize > maxBlock:
		return errors.New("--block-size can be 1GiB at most")
	case o.Size > 0 && o.BlockSize > o.Size:
		return fmt.Errorf("--block-size of %d bytes is more than the --size of %d", o.BlockSize, o.Size)
	case o.Mmap && (o.Direct || o.queued()):
		return errors.New("--mmap works through the page cache, a fault at a time: it cannot go with --direct, --depth or --engine")
	case o.Direct && o.Cache == Warm:
		return errors.New("--direct passes the cache by, so it cannot go with --cache warm")
	case o.Engine == EngineSync && o.Depth > 1:
		return errors.New("--engine sync has one request in flight: for --depth, use aio or io_uring")
	case o.Engine == EngineAIO && !o.Direct:
		return errors.New("--engine aio needs --direct: without it, Linux finishes each request before it takes the next")
	}
	return nil
}

func (o Options) queued() bool {
	return o.Depth > 1 || o.Engine == EngineAIO || o.Engine == EngineURing
}

// forPhase fills in the defaults, given a Size.
func (o Options) forPhase(phase Phase) Options {
	o.Threads, o.Depth, o.Files = max(o.Threads, 1), max(o.Depth, 1), cmp.Or(o.Files, DefaultFiles)
	o.Sync, o.Cache, o.Limit = cmp.Or(o.Sync, SyncEnd), cmp.Or(o.Cache, Cold), cmp.Or(o.Duration, o.Limit)
	if phase == Reread && !o.Direct {
		o.Cache = Warm
	}
	switch {
	case phase.smallFiles():
		o.BlockSize, o.Depth, o.Engine, o.Mmap = smallBlock, 1, EngineSync, false
	case o.BlockSize > 0:
	case phase.random() || phase.byChar():
		o.BlockSize = smallBlock
	default:
		// Smaller where that is what gives every thread a block.
		o.BlockSize = min(largeBlock, max(smallBlock, o.Size/int64(o.Threads)/smallBlock*smallBlock))
	}
	return o
}

// ParsePhases reads names of phases.
func ParsePhases(names []string) ([]Phase, error) {
	var phases []Phase
	for _, name := range names {
		if !slices.Contains(Phases(), Phase(name)) {
			return nil, fmt.Errorf("there is no phase %q; there are %s", name, strings.Trim(fmt.Sprint(Phases()), "[]"))
		}
		phases = append(phases, Phase(name))
	}
	return phases, nil
}

func oneOf(flag, value string, choices ...string) error {
	if value == "" || slices.Contains(choices, value) {
		return nil
	}
	return fmt.Errorf("%s is %q, but must be one of %s", flag, value, strings.Join(choices, ", "))
}

func within(flag string, value, most int) error {
	if value < 0 || value > most {
		return fmt.Errorf("%s is %d, but must be from 1 to %d", flag, value, most)
	}
	return nil
}
