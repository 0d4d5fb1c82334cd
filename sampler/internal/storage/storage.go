//go:build linux

// Package storage finds the file systems and disks that hold a workload's data, and their settings.
package storage

import (
	"lull/recording"
	"lull/sampler/internal/mounts"
)

// evidence is a reason to think that a store holds the workload's data. Stronger is greater.
type evidence int

const (
	// glimpsed is a small open file, which counts only when there is nothing better.
	glimpsed evidence = iota + 1
	// redirected is the target of ">" in a script.
	redirected
	// requested is block requests from the workload.
	requested
	// opened is a large, direct or synchronous file that is open or mapped.
	opened
	// named is a path on the command line.
	named
)

const (
	maxStores = 256
	// A disk counts as used after this many requests, since a task may dispatch a few that are not its own.
	someRequests = 16
	// A disk with programs on it counts as used after reads that loading them would not explain.
	manyReads     = 1024
	manyReadBytes = 64 << 20
)

// A store is a file system, or a disk used without one.
type store struct {
	mount *mounts.Mount // nil for a bare disk
	disks []*disk       // none for FUSE, NFS and tmpfs
	// layers holds an overlay's, by the names of their disks.
	layers map[string]*mounts.Mount
	// bdi is the folder of readahead and writeback settings, if the file system has its own.
	bdi         string
	bdiSettings []recording.Setting
	evidence    evidence
	size        int64 // of the largest file seen open
	// nameOrder orders the stores that the command line names.
	nameOrder int
}

type traffic struct{ reads, readBytes, writes uint64 }

// A Finder gathers the evidence of one run.
type Finder struct {
	builder *recording.Builder
	mounts  *mounts.Table
	sys     string

	stores []*store
	byKey  map[storeKey]*store
	disks  map[string]*disk
	names  int
	turn   int // of the next disk to be reread
	// system holds the disks of / and /usr. code adds those of the workload's programs.
	system, code map[string]bool
	codeMounts   map[string]bool
	traffic      map[string]*traffic
}

type storeKey struct{ number, fsType string }

// New returns a finder that uses the sysfs at the given folder.
func New(builder *recording.Builder, table *mounts.Table, sys string) *Finder {
	f := &Finder{
		builder: builder, mounts: table, sys: sys,
		byKey: map[storeKey]*store{}, disks: map[string]*disk{}, traffic: map[string]*traffic{},
		system: map[string]bool{}, code: map[string]bool{}, codeMounts: map[string]bool{},
	}
	for _, path := range []string{"/", "/usr"} {
		for _, name := range f.disksOf(table.Resolve(path).Mount, 0) {
			f.system[name], f.code[name] = true, true
		}
	}
	return f
}

// CountRequests takes account of a slice's block requests whose issuers are ours.
func (f *Finder) CountRequests(slice *recording.Slice, ours func(*recording.Thread) bool) {
	run := f.builder.Run
	for _, requests := range slice.Requests {
		if int(requests.Issuer) >= len(run.Threads) || !ours(&run.Threads[requests.Issuer]) || int(requests.Device) >= len(run.Series) {
			continue
		}
		name := run.Series[requests.Device].Of
		t := f.traffic[name]
		if t == nil {
			t = &traffic{}
			f.traffic[name] = t
		}
		if requests.Op == recording.OpRead {
			t.reads += uint64(requests.Count)
			t.readBytes += requests.Bytes
		} else {
			t.writes += uint64(requests.Count)
		}
		if t.writes >= someRequests || t.reads >= manyReads || t.readBytes >= manyReadBytes || t.reads >= someRequests && !f.code[name] {
			f.useDisk(name, requested)
		}
	}
}

func (f *Finder) useDisk(name string, why evidence) {
	name = nvmePath.ReplaceAllString(name, "$1$2") // nobody uses a path but through its device
	f.use(storeKey{number: name}, why, 0, func() *store {
		if d := f.disk(name); d != nil {
			return &store{disks: []*disk{d}}
		}
		return nil
	})
}

func (f *Finder) useMount(m *mounts.Mount, why evidence, size int64) {
	if m == nil || m.Virtual() {
		return
	}
	f.use(storeKey{m.Number, m.Type}, why, size, func() *store {
		s := &store{mount: m, bdi: f.bdiOf(m)}
		if s.refresh(); m.Type == "overlay" {
			s.layers = f.layersByDisk(m)
		}
		for _, name := range f.disksOf(m, 0) {
			if d := f.disk(name); d != nil {
				s.disks = append(s.disks, d)
			}
		}
		return s
	})
}

func (f *Finder) use(key storeKey, why evidence, size int64, describe func() *store) {
	s, known := f.byKey[key]
	if !known {
		if len(f.stores) >= maxStores {
			f.builder.Note("The workload used more file systems and disks than Lull describes.")
			return
		}
		s = describe()
		if f.byKey[key] = s; s != nil {
			f.stores = append(f.stores, s)
		}
	}
	if s == nil {
		return
	}
	if why == named && s.evidence != named {
		f.names++
		s.nameOrder = f.names
	}
	s.evidence, s.size = max(s.evidence, why), max(s.size, size)
}

func (f *Finder) markCode(m *mounts.Mount) {
	if m == nil || f.codeMounts[m.Number] {
		return
	}
	f.codeMounts[m.Number] = true
	for _, name := range f.disksOf(m, 0) {
		f.code[name] = true
	}
}
