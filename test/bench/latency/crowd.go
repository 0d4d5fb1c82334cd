//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"time"
)

const (
	// The crowd is spread over so many pairs of processes, each with a port, to stay below the limits on descriptors and ports.
	pairs  = 10
	rounds = 3
)

// countCrowd has a request open on every connection before any is answered. It reports whether Lull counts
// all that were answered, and all that are left waiting, also if it attaches only then.
func countCrowd() bool {
	*port += pairs
	servers := startGroup(self("holders", *port))
	servers.await(pairs)
	var askers []*exec.Cmd
	for i := range pairs {
		askers = append(askers, self("asker", *port+i))
	}
	crowd, size := startGroup(askers...), float64(*connections/pairs*pairs)
	defer servers.stop()
	defer crowd.stop()
	crowd.await(pairs)
	fill := func() {
		crowd.release(pairs)
		servers.await(pairs)
	}
	answered := record(servers, func() {
		for range rounds {
			fill()
			servers.release(pairs)
			crowd.await(pairs)
		}
	})
	during := record(servers, func() {
		fill()
		time.Sleep(time.Second)
	})
	before := record(servers, func() { time.Sleep(time.Second) })
	fmt.Printf("%.0f connections: Lull counts %.0f of %.0f answered. Of all waiting, it finds %.0f, and %.0f if they waited before it attached.\n",
		size, answered.Count, rounds*size, during.Waiting, before.Waiting)
	return counts(answered.Count, rounds*size) && during.Waiting == size && before.Waiting == size
}

// startHolders is the one process that Lull attaches to.
func startHolders() {
	var last *exec.Cmd
	for i := range pairs {
		last = self("holder", *port+i)
		last.Stdin, last.Stdout = os.Stdin, os.Stdout
		check(last.Start())
	}
	check(last.Wait())
}

func openAll(open func() int) []int {
	conns := make([]int, *connections/pairs)
	for i := range conns {
		conns[i] = open()
	}
	return conns
}

func each(conns []int, step func(int)) {
	for _, conn := range conns {
		step(conn)
	}
}

func hold() {
	listener := listen()
	for conns := openAll(func() int { return accept(listener) }); ; {
		each(conns, receive)
		sayDone()
		awaitRelease()
		each(conns, send)
	}
}

func ask() {
	for conns := openAll(connect); ; {
		sayDone()
		awaitRelease()
		each(conns, send)
		each(conns, receive)
	}
}
