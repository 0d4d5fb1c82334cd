//go:build linux

package jobs

import (
	"os"
	"strings"
	"time"
)

const (
	tailBytes = 2 << 10
	// lingering is how long to read on after the command, whose children may keep the pipe for ever.
	lingering = 200 * time.Millisecond
)

// A tail keeps the end of what is written to its pipe.
type tail struct {
	pipe, source *os.File
	text         chan string
}

func newTail() (*tail, error) {
	source, pipe, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	t := &tail{pipe, source, make(chan string)}
	go func() {
		var kept []byte
		for chunk := make([]byte, 64<<10); ; {
			n, err := source.Read(chunk)
			kept = append(kept, chunk[max(0, n-tailBytes):n]...)
			if kept = kept[max(0, len(kept)-tailBytes):]; err != nil {
				t.text <- strings.ToValidUTF8(string(kept), "\uFFFD")
				return
			}
		}
	}()
	return t, nil
}

func (t *tail) close() string {
	t.pipe.Close()
	defer t.source.Close()
	_ = t.source.SetReadDeadline(time.Now().Add(lingering)) // a pipe has deadlines
	return <-t.text
}
