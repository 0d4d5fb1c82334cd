//go:build linux

package ebpf

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cilium/ebpf"

	"lull/bpf"
	"lull/recording"
)

// A listener is a listening socket anywhere on the machine. Its queue is read only once it is known to be a watched server's.
type listener struct {
	inode, drops uint32
	key          uint64 // of its server; 0 until the first look
	owner        recording.ThreadID
	// ignoredSince is the cut from which its queue has held connections, and no request has been read.
	ignoredSince uint64
}

func (s *source) takeListener(e event) (keep bool) {
	if e.kind() != bpf.KernelEventKindEVENT_LISTENER {
		return true
	}
	found := view[bpf.KernelListener](e)
	l := s.listeners[found.Sock]
	if l == nil && len(s.listeners) >= mostServers {
		return false
	}
	if l == nil || l.inode != found.Inode {
		l = &listener{inode: found.Inode, drops: found.Drops}
		s.listeners[found.Sock] = l
	}
	l.owner = cmp.Or(l.owner, s.registry.visible(found.Owner))
	return false
}

// cutListeners needs the slice's requests.
func (s *source) cutListeners(slice *recording.Slice) error {
	s.inbox.each(s.takeListener)
	for sock, l := range s.listeners {
		at := s.requests.server(l.key)
		if at.reader = cmp.Or(at.reader, l.owner); l.key != 0 && at.reader == 0 {
			continue
		}
		listens, err := s.hooks.Programs[bpf.KernelProgDescribeListener].Run(&ebpf.RunOptions{Context: [2]uint64{sock, uint64(l.inode)}})
		if err != nil {
			return fmt.Errorf("asking after a listener: %w", err)
		}
		var now bpf.KernelListener
		if listens == 0 || s.hooks.Variables[bpf.KernelVarDescribedListener].Get(&now) != nil {
			delete(s.listeners, sock)
			continue
		}
		if l.key = now.Server; s.requests.servers[l.key] != nil { // its name comes with the next cut
			s.addListener(slice, l, &now)
		}
	}
	slices.SortFunc(slice.Listeners, func(a, b recording.Listener) int {
		return cmp.Or(cmp.Compare(a.Server, b.Server), cmp.Compare(a.Process, b.Process))
	})
	return nil
}

func (s *source) addListener(slice *recording.Slice, l *listener, now *bpf.KernelListener) {
	at, drops := s.requests.server(l.key), now.Drops-l.drops
	if l.drops = now.Drops; now.Length == 0 || at.readAt == s.cut {
		l.ignoredSince = 0
	} else {
		l.ignoredSince = cmp.Or(l.ignoredSince, s.cut)
	}
	thread := cmp.Or(at.reader, l.owner)
	if thread == 0 || now.Length == 0 && drops == 0 {
		return
	}
	row := recording.Listener{Process: s.Builder.Run.Threads[thread].Leader, Server: s.Builder.Object(at.object), Length: now.Length, Limit: now.Limit, Drops: drops}
	slice.Listeners = append(slice.Listeners, row)
	// Connections that were queued before the recording have no socket that a survey can find.
	unseen := int(now.Length)
	for _, p := range slice.RequestSpans {
		if p.Server == row.Server && p.Has(recording.RequestOpen) && p.Has(recording.RequestUnaccepted) && p.Latency == 0 {
			unseen -= int(p.Count)
		}
	}
	if unseen > 0 && l.ignoredSince != 0 && l.ignoredSince != s.cut {
		p := recording.RequestSpan{
			Thread: thread, Flags: recording.RequestOpen | recording.RequestUnaccepted | recording.RequestEarlier,
			Count: uint32(unseen), Queued: time.Duration(s.cut - l.ignoredSince), Connection: 1, Server: row.Server,
		}
		slice.PlaceRequest(&p, p.Queued)
		slice.RequestSpans = append(slice.RequestSpans, p)
	}
}
