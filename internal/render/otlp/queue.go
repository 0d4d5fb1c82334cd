package otlp

import (
	"slices"
	"sync"
)

// A queue holds the bodies that wait for their turn, and makes room by dropping the oldest.
type queue struct {
	mostBytes int
	// filled has an element if a body came since it was last read.
	filled chan struct{}

	mu     sync.Mutex
	bodies [][]byte
	bytes  int
}

func newQueue(mostBytes int) *queue {
	return &queue{mostBytes: mostBytes, filled: make(chan struct{}, 1)}
}

// add returns how many bodies were dropped. One that could never fit drops only itself.
func (q *queue) add(body []byte) (dropped int) {
	if cap(body) > q.mostBytes {
		return 1
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	for ; q.bytes+cap(body) > q.mostBytes; dropped++ {
		q.bytes -= cap(q.bodies[dropped])
	}
	q.bodies, q.bytes = append(slices.Delete(q.bodies, 0, dropped), body), q.bytes+cap(body)
	select {
	case q.filled <- struct{}{}:
	default:
	}
	return dropped
}

// take removes the oldest body, and returns nil if there is none.
func (q *queue) take() []byte {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.bodies) == 0 {
		return nil
	}
	body := q.bodies[0]
	q.bodies, q.bytes = slices.Delete(q.bodies, 0, 1), q.bytes-cap(body)
	return body
}
