//go:build linux

package main

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	clients = 128
	// tolerance is the goal, as a share of the client's figure.
	tolerance = 0.1
)

// timeServer reports whether Lull's mean latency and count are the client's, less the network's time.
func timeServer(kind string, rate float64) bool {
	server := startGroup(self(kind, *port))
	server.await(1)
	conns := make([]int, clients)
	for i := range conns {
		conns[i] = connect()
		const stamps = unix.SOF_TIMESTAMPING_TX_SOFTWARE | unix.SOF_TIMESTAMPING_RX_SOFTWARE | unix.SOF_TIMESTAMPING_SOFTWARE | unix.SOF_TIMESTAMPING_OPT_TSONLY
		check(unix.SetsockoptInt(conns[i], unix.SOL_SOCKET, unix.SO_TIMESTAMPING, stamps))
	}
	count := max(clients, int(rate*length.Seconds()))
	var total, took time.Duration
	seen := record(server, func() { total, took = load(conns, count, rate) })
	server.stop()
	network := time.Hour // the shortest round trip that TCP itself measured, which has no part of the server's
	for _, conn := range conns {
		network = min(network, time.Duration(must(unix.GetsockoptTCPInfo(conn, unix.SOL_TCP, unix.TCP_INFO)).Min_rtt)*time.Microsecond)
		check(unix.Close(conn))
	}
	mean := total.Seconds()/float64(count) - network.Seconds()
	off := seen.Mean/mean - 1
	fmt.Printf("%-8s %6.0f a second: %7.1f µs by the client less a round trip of %v, %7.1f µs by Lull (%+.1f%%), which counts %.0f of %d\n",
		kind, float64(count)/took.Seconds(), mean*1e6, network, seen.Mean*1e6, 100*off, seen.Count, count)
	return math.Abs(off) <= tolerance && counts(seen.Count, float64(count))
}

// counts reports whether a count is near enough. Within a budget it comes from counters, whose goal is 3%.
func counts(seen, all float64) bool {
	return seen == all || *budget != "100%" && math.Abs(seen/all-1) <= 0.03
}

// load sends requests at random times, on each connection in turn, and sums their latencies. A latency runs from the
// kernel's stamp on the request as it enters the loopback device to that on the reply as it leaves it. So it has
// neither the client's system calls nor its wake-up, and a reply can lie unread until its connection's next turn.
func load(conns []int, count int, rate float64) (total, took time.Duration) {
	began, due := time.Now(), time.Duration(0)
	for i := range count + len(conns) {
		conn := conns[i%len(conns)]
		if i >= len(conns) {
			total += stamp(conn, 0) - sentAt(conn)
		}
		if i >= count {
			continue
		}
		due += time.Duration(rand.ExpFloat64() / rate * float64(time.Second))
		if early := due - time.Since(began); early > 0 {
			_ = unix.Nanosleep(new(unix.NsecToTimespec(int64(early))), nil) // an interrupted one only sends early
		}
		send(conn)
	}
	return total, time.Since(began)
}

// sentAt takes the first stamp of a request, which has more if TCP sent it again.
func sentAt(conn int) time.Duration {
	first := stamp(conn, unix.MSG_ERRQUEUE)
	for stamp(conn, unix.MSG_ERRQUEUE) != 0 {
	}
	if first == 0 {
		check(errors.New("a request has no timestamp"))
	}
	return first
}

// stamp receives a message and returns its timestamp, or 0 if the error queue has none.
func stamp(conn, flags int) time.Duration {
	var message [messageBytes]byte
	var control [256]byte
	size := again(func() (int, error) {
		_, size, _, _, err := unix.Recvmsg(conn, message[:], control[:], flags)
		if errors.Is(err, unix.EAGAIN) {
			return 0, nil
		}
		return size, err
	})
	for _, m := range must(unix.ParseSocketControlMessage(control[:size])) {
		if m.Header.Level == unix.SOL_SOCKET && m.Header.Type == unix.SCM_TIMESTAMPING {
			return time.Duration((*unix.Timespec)(unsafe.Pointer(&m.Data[0])).Nano())
		}
	}
	if flags == 0 {
		check(errors.New("a reply has no timestamp"))
	}
	return 0
}
