//go:build linux

package workload

import (
	"fmt"
	"time"

	"golang.org/x/sys/unix"
)

// A queue keeps several reads, or several writes, of one descriptor in flight.
type queue interface {
	// add stages a request in a free slot.
	add(slot int, block []byte, offset int64)
	// submit starts what is staged.
	submit() error
	// wait submits what is staged, and returns at least one completion. They are valid until the next call.
	wait() ([]completion, error)
	close()
}

// A completion's result is a count of bytes, or a negated errno.
type completion struct {
	slot   int
	result int64
}

// A flight is the request in a slot.
type flight struct {
	block  []byte
	offset int64
	began  time.Duration
}

func openQueue(engine string, fd, depth int, writing bool) (q queue, err error) {
	if engine == EngineAIO {
		q, err = openAIO(fd, depth, writing)
	} else {
		q, err = openURing(fd, depth, writing)
	}
	if err != nil {
		return nil, fmt.Errorf("%s with a depth of %d is not available: %w", engine, depth, err)
	}
	return q, nil
}

// chooseEngine returns an engine that works here. io_uring is often forbidden, and AIO then serves for direct I/O.
func chooseEngine(o Options) (string, error) {
	if !o.queued() {
		return EngineSync, nil
	}
	engine := o.Engine
	if engine == "" {
		engine = EngineURing
	}
	q, err := openQueue(engine, -1, o.Depth, false)
	if err == nil {
		q.close()
	} else if o.Engine == "" && o.Direct {
		o.Engine = EngineAIO
		return chooseEngine(o)
	}
	return engine, err
}

// moveQueued refills each slot as it frees. After a failure it lets the rest land, since they use the buffers.
func (w *worker) moveQueued() (failure error) {
	// Requests that complete together go back a quarter of the queue at a time, or the device would idle until all were made.
	batch := max(1, len(w.flights)/4)
	flying := 0
	for slot := range w.flights {
		flying += w.launch(slot)
	}
	for flying > 0 {
		completions, err := w.queue.wait()
		if err != nil {
			return err
		}
		w.now = time.Since(w.started)
		for i, c := range completions {
			flying--
			if failure == nil {
				failure = w.land(c)
			}
			if failure == nil {
				flying += w.launch(c.slot)
			}
			if (i+1)%batch == 0 && i+1 < len(completions) {
				if err := w.queue.submit(); err != nil {
					return err
				}
			}
		}
	}
	return failure
}

// launch returns how many requests it added.
func (w *worker) launch(slot int) int {
	block, offset := w.nextBlock(slot)
	if block == nil {
		return 0
	}
	w.flights[slot] = flight{block, offset, w.now}
	w.queue.add(slot, block, offset)
	return 1
}

func (w *worker) land(c completion) error {
	f := &w.flights[c.slot]
	if c.result < 0 {
		return unix.Errno(-c.result)
	}
	// The rest of a short transfer either goes through or tells why not.
	if err := transfer(w.fd, w.writing, f.block[c.result:], f.offset+c.result); err != nil {
		return err
	}
	if w.phase == CharRead {
		w.chars.consume(f.block)
	}
	return w.count(int64(len(f.block)), f.began)
}
