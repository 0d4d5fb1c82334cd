//go:build linux

// Package sockets records what the kernel's table of sockets shows of a server, for the tiers that cannot follow
// requests: its listen queues, and the requests that have long had no reply. It reads the table through sock_diag.
package sockets

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"

	"lull/recording"
)

const (
	// Looks are leastRest apart, and restFactor times as long as the last took.
	leastRest  = time.Second
	restFactor = 200
	// leastAge leaves out the requests of a healthy server, whose owners would have to be looked for each time.
	leastAge = 250 * time.Millisecond
)

const limits = "Of a server's requests, this tier sees only listen queues and some of those that are stuck."

// A Table adds to the slices of one run.
type Table struct {
	builder *recording.Builder
	proc    string
	owners  owners
	due     time.Duration
	last    look
	// ran marks the processes that have been on a CPU since the last look.
	ran map[recording.ThreadID]bool
}

// A look is one reading of the table.
type look struct {
	at        time.Duration
	listeners map[uint32]recording.Listener // by inode, with all their drops
	// open has a span for the requests that are alike, with the age of the oldest.
	open map[likeness]recording.RequestSpan
	// unread has the time from which each Unix socket is known to have held data.
	unread map[uint32]time.Duration
}

type likeness struct {
	process recording.ThreadID
	server  recording.ObjectID
	flags   recording.RequestFlags
	read    bool
	age     recording.Bucket
}

// New returns a Table. proc is where procfs is mounted.
func New(builder *recording.Builder, proc string) *Table {
	return &Table{builder: builder, proc: proc, ran: map[recording.ThreadID]bool{}}
}

// Cut adds the latest look to a slice that the tier has filled. It takes a new one if that is due, or the slice is the last.
func (t *Table) Cut(slice *recording.Slice, ending bool) {
	for _, spent := range slice.Times {
		if spent.State == recording.Running && spent.Duration > 0 {
			t.ran[t.builder.Run.Threads[spent.Thread].Leader] = true
		}
	}
	before := t.last
	if slice.End >= t.due || ending {
		began := time.Now()
		t.last = t.look(slice.End)
		t.due = slice.End + max(leastRest, restFactor*time.Since(began))
		clear(t.ran)
	}
	for _, inode := range slices.Sorted(maps.Keys(t.last.listeners)) {
		l := t.last.listeners[inode]
		if l.Drops -= cmp.Or(before.listeners[inode], l).Drops; l.Length > 0 || l.Drops > 0 {
			slice.Listeners = append(slice.Listeners, l)
		}
	}
	slice.RequestSpans = slices.SortedFunc(maps.Values(t.last.open), func(a, b recording.RequestSpan) int {
		return cmp.Or(cmp.Compare(a.Thread, b.Thread), cmp.Compare(a.Server, b.Server), cmp.Compare(a.Queued, b.Queued), cmp.Compare(a.Latency, b.Latency), cmp.Compare(a.Flags, b.Flags))
	})
	for i := range slice.RequestSpans {
		slice.RequestSpans[i].Ago = slice.End - t.last.at
	}
}

func (t *Table) look(at time.Duration) look {
	l := look{at, map[uint32]recording.Listener{}, map[likeness]recording.RequestSpan{}, map[uint32]time.Duration{}}
	t.builder.Note(limits)
	t.owners.renew(t.builder.Run, t.proc)
	own, _ := os.Readlink(t.proc + "/self/ns/net")
	seen := map[string]bool{}
	for _, p := range t.owners.processes {
		namespace, err := os.Readlink(p.folder + "/ns/net")
		if err != nil || seen[namespace] {
			continue
		}
		seen[namespace] = true
		conn, err := dial(p.folder+"/ns/net", namespace == own)
		if errors.Is(err, os.ErrPermission) && namespace != own {
			t.builder.Note("Listen queues and stuck requests are not seen in another network namespace, since entering it takes CAP_SYS_ADMIN.")
		} else if err != nil && !errors.Is(err, os.ErrNotExist) {
			t.noteFailure(err)
		}
		if err != nil {
			continue
		}
		if err := cmp.Or(t.read(&l, conn, recording.ObjectTCP, unix.AF_INET, unix.AF_INET6), t.read(&l, conn, recording.ObjectUnix, unix.AF_UNIX)); err != nil {
			t.noteFailure(err)
		}
		_ = conn.Close()
	}
	return l
}

func (t *Table) noteFailure(err error) {
	t.builder.Note(fmt.Sprintf("Listen queues and stuck requests may be missed, since sock_diag failed: %v.", err))
}

// read adds one kind of socket in one namespace to a look.
func (t *Table) read(l *look, conn *netlink.Conn, kind recording.ObjectKind, families ...uint8) error {
	served := map[string]recording.Listener{}
	// Another program may listen on the same port of another address, and nothing tells whose an unaccepted connection is.
	shared := map[string]bool{}
	err := dump(conn, families, listening, func(s *socket) {
		owner := t.owners.of(s.inode)
		if owner == 0 {
			shared[s.name] = true
			return
		}
		server := t.builder.Object(recording.Object{Kind: kind, Name: recording.Name(s.name), Accepted: true})
		served[s.name] = recording.Listener{Process: owner, Server: server, Length: s.received, Limit: s.sent, Drops: s.drops}
		l.listeners[s.inode] = served[s.name]
	})
	if len(served) == 0 {
		return err // the table of connections is slow to walk, even if it is empty
	}
	add := func(s held) {
		switch listener := served[s.name]; {
		case s.age < leastAge:
		case s.inode != 0:
			l.add(likeness{process: t.owners.of(s.inode), server: listener.Server, read: s.read}, s.age)
		case !shared[s.name]:
			l.add(likeness{process: listener.Process, server: listener.Server, flags: recording.RequestUnaccepted}, s.age)
		}
	}
	tied, awaited := map[exchange]held{}, []exchange{}
	err = dump(conn, families, established, func(s *socket) {
		switch found := (held{s.name, s.inode, s.received == 0, s.sinceReceived()}); {
		case served[s.name].Process == 0:
			if s.awaitsReply() {
				awaited = append(awaited, s.asClient())
			}
		case kind == recording.ObjectUnix:
			found.age = t.unreadFor(l, s)
			add(found)
		case s.owesReply():
			add(found)
		case s.tied():
			tied[s.asServer()] = found
		}
	})
	for _, call := range awaited {
		add(tied[call])
	}
	return err
}

// held is the part of a socket that tells of its open request.
type held struct {
	name  string
	inode uint32
	read  bool
	age   time.Duration
}

// unreadFor stands in for the stamps that a Unix socket lacks. Its data is the same as at the last look if its process has not run since.
func (t *Table) unreadFor(l *look, s *socket) time.Duration {
	if s.received == 0 || s.inode == 0 {
		return 0
	}
	since, known := t.last.unread[s.inode]
	if !known || t.ran[t.owners.of(s.inode)] {
		since = l.at
	}
	l.unread[s.inode] = since
	return l.at - since
}

func (l *look) add(like likeness, age time.Duration) {
	if like.process == 0 {
		return
	}
	like.age = recording.BucketOf(age)
	span := l.open[like]
	span.Thread, span.Server, span.Flags, span.Count = like.process, like.server, like.flags|recording.RequestOpen, span.Count+1
	if like.read {
		span.Latency = max(span.Latency, age)
	} else {
		span.Queued = max(span.Queued, age)
	}
	l.open[like] = span
}
