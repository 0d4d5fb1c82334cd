//go:build linux

package main

import (
	"cmp"
	"errors"
	"net"
	"strconv"
	"time"

	"github.com/cilium/ebpf"
	"golang.org/x/sys/unix"
)

const redisRequests = 100_000

// A redisLoad is a server on loopback, and the client that loads it and then ends it. Each has a CPU, since sharing one halves their rate.
type redisLoad struct {
	*bench
	port string
	// took is how long the client ran.
	took time.Duration
}

func (b *bench) newRedisLoad() (*redisLoad, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	_, port, err := net.SplitHostPort(free.Addr().String())
	return &redisLoad{bench: b, port: port}, cmp.Or(err, free.Close())
}

func (r *redisLoad) server() []string {
	return []string{"taskset", "-c", "0", "redis-server", "--bind", "127.0.0.1", "--port", r.port, "--save", "", "--dir", r.dir}
}

func (r *redisLoad) client() (err error) {
	for range 200 {
		if _, err = r.timed("redis-cli", "-p", r.port, "ping"); err == nil {
			r.took, err = r.timed("taskset", "-c", "1", "redis-benchmark", "-p", r.port, "-t", "set", "-q", "-n", strconv.Itoa(redisRequests))
			break
		}
		time.Sleep(20 * time.Millisecond)
	}
	_, stopErr := r.timed("redis-cli", "-p", r.port, "shutdown", "nosave")
	return cmp.Or(err, stopErr)
}

// under runs the pair, with the server as the profiler's workload or with both outside it.
func (r *redisLoad) under(p profiler, inside bool) (trial, error) {
	done := make(chan error, 1)
	if !inside {
		return r.try(p, []string{"true"}, func() error {
			go func() { done <- r.client() }()
			_, err := r.timed(r.server()...)
			return errors.Join(err, <-done)
		})
	}
	t, err := r.try(p, r.server(), func() error {
		go func() { done <- r.client() }()
		return nil
	})
	if err != nil {
		return t, err
	}
	return t, <-done
}

// redis measures what counting requests costs a server that does little for each, and what it costs other programs' sockets.
func (b *bench) redis() error {
	r, err := b.newRedisLoad()
	if err != nil {
		return err
	}
	outside := profiler{name: "lull, on another workload", wrap: lull.wrap}
	took := map[string]float64{}
	for _, p := range b.inTurn(bare, lull, outside) {
		if _, err := r.under(p, p.name != outside.name); err != nil {
			return err
		}
		took[p.name] = r.took.Seconds()
	}
	for _, p := range []profiler{lull, outside} {
		b.results.add(percent("redis: slowdown", ""), p.name, took[p.name]/took[bare.name]-1)
	}
	stats, err := ebpf.EnableStats(unix.BPF_STATS_RUN_TIME)
	if err != nil {
		return err
	}
	defer stats.Close()
	for _, p := range []profiler{lull, outside} {
		t, err := r.under(p, p.name != outside.name)
		if err != nil {
			return err
		}
		sockets, calls := t.after.bpfSince(t.before, "socket")
		b.results.add(measure{"redis: BPF time per hook on a socket", "", "%.0f ns", 1}, p.name, float64(sockets)/float64(max(calls, 1)))
		if p.name == outside.name {
			continue
		}
		sampling, err := samplingTime(b.output())
		if err != nil {
			return err
		}
		// This takes in the hooks that ran in the client, so it errs on the high side.
		bpf, _ := t.after.bpfSince(t.before, "")
		own := t.after.cpu - t.before.cpu
		add := func(part, goal string, cost time.Duration) {
			b.results.add(percent("redis: "+part, goal), p.name, cost.Seconds()/t.workloadCPU.Seconds())
		}
		add("share of its CPU time", "5%", bpf+sampling+own)
		add("- in the hooks on sockets", "", sockets)
		add("- in other BPF programs", "", bpf-sockets)
		add("- in sampling interrupts", "", sampling)
		add("- in the profiler's process", "", own)
	}
	return nil
}
