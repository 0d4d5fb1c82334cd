//go:build linux

package ebpf

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"
	"unsafe"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/link"
	"golang.org/x/sys/unix"

	"lull/bpf"
	"lull/recording"
)

const (
	// A request is recorded as open once it is longOpen nanoseconds old. A cut asks the kernel about mostOpen of them.
	longOpen = 50_000_000
	mostOpen = 256
)

// requests reads what bpf/requests.h gathers.
type requests struct {
	totals table[bpf.KernelReplyKey, bpf.KernelReplyTotal]
	memory []byte // the map of connections, once there is one in it
	open   []bpf.KernelConnection
	calls  link.Link // see hookSocketCalls
}

func (s *source) closeRequests() (err error) {
	if s.requests.calls != nil {
		err = s.hookSocketCalls(false)
	}
	if s.requests.memory != nil {
		err = errors.Join(err, unix.Munmap(s.requests.memory))
	}
	return err
}

// cutRequests adds a slice's requests. ended is the value that the kernel's variable cut had during it.
func (s *source) cutRequests(slice *recording.Slice, ended uint64) error {
	r := &s.requests
	if r.memory == nil {
		var used uint32
		if err := s.hooks.Variables[bpf.KernelVarAnyConnection].Get(&used); err != nil || used == 0 {
			return err
		}
		connections := s.hooks.Maps[bpf.KernelMapConnections]
		memory, err := unix.Mmap(connections.FD(), 0, int(connections.MaxEntries()*connections.ValueSize()), unix.PROT_READ, unix.MAP_SHARED)
		if err != nil {
			return fmt.Errorf("mapping the table of connections: %w", err)
		}
		r.memory = memory
	}
	s.inbox.each(func(e event) bool { return s.takeReply(e, slice) })
	err := r.totals.fill(s.hooks.Maps[[]string{bpf.KernelMapRepliesEven, bpf.KernelMapRepliesOdd}[ended&1]].BatchLookupAndDelete)
	for i, key := range r.totals.keys {
		if total, thread := r.totals.values[i], s.registry.peer(key.Thread); thread != 0 && total.Count > 0 {
			slice.RequestTotals = append(slice.RequestTotals, recording.RequestTotal{
				Thread: thread, Client: isClient(key.Role), Bucket: recording.Bucket(key.Bucket), Count: uint32(total.Count), Latency: time.Duration(total.Latency),
			})
		}
	}
	slices.SortFunc(slice.RequestTotals, func(a, b recording.RequestTotal) int {
		return cmp.Or(cmp.Compare(a.Thread, b.Thread), cmp.Compare(a.Bucket, b.Bucket))
	})
	return errors.Join(err, s.takeOpenRequests(slice))
}

func isClient[N uint8 | uint32 | uint64](role N) bool {
	return role == N(bpf.KernelConnectionRoleROLE_CLIENT)
}

func (s *source) takeReply(e event, slice *recording.Slice) (keep bool) {
	if e.kind() != bpf.KernelEventKindEVENT_REPLY {
		return true
	}
	reply := view[bpf.KernelReplyEvent](e)
	if reply.Ended > s.cut {
		return true
	}
	if thread := s.registry.peer(reply.Thread); thread != 0 && reply.Arrived <= reply.Begun && reply.Begun <= reply.Ended {
		slice.RequestSpans = append(slice.RequestSpans, recording.RequestSpan{
			Thread: thread, Client: isClient(reply.Role),
			Queued: time.Duration(reply.Begun - reply.Arrived), Latency: time.Duration(reply.Ended - reply.Begun), Ago: time.Duration(s.cut - reply.Ended),
		})
	}
	return false
}

func openSince(c *bpf.KernelConnection) uint64 {
	return cmp.Or(min(c.Arrived, c.Begun), c.Begun, c.Arrived)
}

// takeOpenRequests gives each thread one span for the requests that it has long left unanswered.
func (s *source) takeOpenRequests(slice *recording.Slice) error {
	r := &s.requests
	r.open = r.open[:0]
	all := unsafe.Slice((*bpf.KernelConnection)(unsafe.Pointer(&r.memory[0])), len(r.memory)/int(unsafe.Sizeof(bpf.KernelConnection{})))
	for i := range all {
		if all[i].Answered == 0 {
			continue
		}
		c := all[i] // the kernel goes on writing the original
		if t, since := s.registry.watched[c.Thread], openSince(&c); since != 0 && since+longOpen < s.cut && t != nil && t.endedAt == 0 {
			r.open = append(r.open, c)
		}
	}
	// The youngest come first, so that idle subscribers do not hide a stall.
	slices.SortFunc(r.open, func(a, b bpf.KernelConnection) int { return cmp.Compare(openSince(&b), openSince(&a)) })
	first := len(slice.RequestSpans)
	for _, c := range r.open[:min(len(r.open), mostOpen)] {
		waiting, err := s.hooks.Programs[bpf.KernelProgIsWaiting].Run(&ebpf.RunOptions{Context: c.Sock})
		if err != nil {
			return fmt.Errorf("asking after a connection: %w", err)
		}
		if waiting == 0 {
			continue
		}
		begun := min(cmp.Or(c.Begun, s.cut), s.cut)
		span := recording.RequestSpan{
			Thread: s.registry.peer(c.Thread), Client: isClient(c.Role), Open: 1,
			Queued: time.Duration(begun - openSince(&c)), Latency: time.Duration(s.cut - begun),
		}
		spans := slice.RequestSpans[first:]
		if at := slices.IndexFunc(spans, func(o recording.RequestSpan) bool { return o.Thread == span.Thread && o.Client == span.Client }); at >= 0 {
			span.Open += spans[at].Open
			spans[at] = span
		} else {
			slice.RequestSpans = append(slice.RequestSpans, span)
		}
	}
	return nil
}
