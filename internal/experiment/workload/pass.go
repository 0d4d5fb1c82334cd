//go:build linux

package workload

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// A pass is one timed stretch of work, and one phase of the recording.
type pass struct {
	Options
	phase    Phase
	writing  bool
	reporter *Reporter
	// circles is true if workers start over at the end of their part, until time is up.
	circles bool
	shuffle shuffle
	chunks  []int64
	mapping []byte
	workers []*worker
	started time.Time
	stop    atomic.Bool
}

func (p *pass) openFlags() (flags int) {
	if p.Direct {
		flags |= unix.O_DIRECT
	}
	if p.writing && p.Sync == SyncEach {
		flags |= unix.O_DSYNC
	}
	return flags
}

// open readies the workers. Call close whatever it returns.
func (p *pass) open(t *Target) (err error) {
	count := (p.Size + p.BlockSize - 1) / p.BlockSize
	if p.phase.smallFiles() {
		count = int64(p.Files)
	}
	p.shuffle, p.chunks = newShuffle(count), t.chunks
	threads := int(min(int64(p.Threads), count))
	for thread := range threads {
		w := &worker{pass: p, fd: -1}
		w.first, w.last = share(count, thread, threads)
		w.index = w.first
		p.workers = append(p.workers, w)
		if err := w.open(t); err != nil {
			return err
		}
	}
	// Before the file is mapped, since locking that would read it all in.
	if p.LockMemory {
		if err := lockMemory(); err != nil {
			return err
		}
	}
	if !p.Mmap {
		return nil
	}
	access := unix.PROT_READ
	if p.writing {
		access |= unix.PROT_WRITE
	}
	if p.mapping, err = unix.Mmap(p.workers[0].fd, 0, int(p.Size), access, unix.MAP_SHARED); err != nil {
		return fmt.Errorf("mmap: %w", err)
	}
	if p.phase.random() {
		return unix.Madvise(p.mapping, unix.MADV_RANDOM)
	}
	return nil
}

func (w *worker) open(t *Target) (err error) {
	if w.phase.smallFiles() {
		w.fd, err = unix.Open(t.small.path, unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	} else {
		w.fd, err = t.reopen(w.openFlags())
	}
	if err != nil {
		return fmt.Errorf("open %s for a thread: %w", t.path, err)
	}
	if w.phase.random() {
		// Readahead would fetch blocks that are yet to be read cold.
		if err := unix.Fadvise(w.fd, 0, 0, unix.FADV_RANDOM); err != nil {
			return err
		}
	}
	if w.buffers, err = newBuffers(w.BlockSize, w.Depth, w.writing); err != nil || w.Engine == EngineSync {
		return err
	}
	w.flights = make([]flight, w.Depth)
	w.queue, err = openQueue(w.Engine, w.fd, w.Depth, w.writing)
	return err
}

func lockMemory() error {
	if err := unix.Mlockall(unix.MCL_CURRENT); err != nil {
		return fmt.Errorf("mlockall needs root, CAP_IPC_LOCK or `ulimit -l unlimited`: %w", err)
	}
	return nil
}

func (p *pass) close() {
	if p.LockMemory {
		_ = unix.Munlockall()
	}
	if p.mapping != nil {
		_ = unix.Munmap(p.mapping)
	}
	for _, w := range p.workers {
		if w.queue != nil {
			w.queue.close()
		}
		if w.buffers != nil {
			w.buffers.free()
		}
		unix.Close(w.fd)
	}
}

// run does the work as the named phase, and returns its amount and how long it
// took. The calling thread is the first worker, so no thread merely looks on.
// facts gives further lines for the recorder.
func (p *pass) run(ctx context.Context, name string, facts func(done int64) string) (done int64, took time.Duration, err error) {
	defer quietRuntime(len(p.workers))()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer context.AfterFunc(ctx, func() { p.stop.Store(true) })()

	failures := make([]error, len(p.workers))
	work := func(i int) {
		if failures[i] = p.workers[i].run(); failures[i] != nil {
			p.stop.Store(true)
		}
	}
	var ready, finished sync.WaitGroup
	start := make(chan struct{})
	for i := 1; i < len(p.workers); i++ {
		ready.Add(1)
		finished.Go(func() {
			runtime.LockOSThread() // for good, so that the thread ends with the pass
			ready.Done()
			<-start
			work(i)
		})
	}
	ready.Wait()
	if err = p.reporter.mark("phase " + name + "\n"); err != nil {
		p.stop.Store(true)
	}
	cpuBefore := cpuTime()
	p.started = time.Now()
	close(start)
	work(0)
	finished.Wait()
	took = time.Since(p.started)
	cpu := cpuTime() - cpuBefore

	if err = cmp.Or(err, ctx.Err(), cmp.Or(failures...)); err != nil {
		// Without its flush, the phase's figure would flatter.
		_ = p.reporter.mark("unmeasured it did not finish: " + strings.Join(strings.Fields(err.Error()), " ") + "\nend\n")
		return 0, 0, err
	}
	for _, w := range p.workers {
		done += w.done
	}
	return done, took, p.reporter.mark(p.summary(took, cpu) + facts(done) + "end\n")
}

func (p *pass) summary(took, cpu time.Duration) string {
	latency := &p.workers[0].latency
	for _, w := range p.workers[1:] {
		latency.merge(&w.latency)
	}
	var lines strings.Builder
	for _, percent := range []float64{50, 90, 99, 99.9, 100} {
		fmt.Fprintf(&lines, "latency %v %.9f\n", percent, latency.percentile(percent).Seconds())
	}
	fmt.Fprintf(&lines, "fact requests %d\nfact seconds %.9f\nfact cpu_seconds %.9f\n", latency.total, took.Seconds(), cpu.Seconds())
	fmt.Fprintf(&lines, "fact block_size %d\nfact threads %d\nfact depth %d\n", p.BlockSize, len(p.workers), p.Depth)
	return lines.String()
}

// cpuTime is that of the whole process.
func cpuTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &now) // cannot fail for this clock
	return time.Duration(now.Nano())
}
