//go:build linux

package counters

import (
	"bytes"
	"time"

	"lull/recording"
	"lull/sampler/internal/kfile"
)

// pressure parses one file of /proc/pressure.
type pressure struct {
	builder    *recording.Builder
	resource   string
	some, full kfile.Counter
}

func (p *pressure) parse(text []byte, slice *recording.Slice) {
	for len(text) > 0 {
		var line []byte
		line, text = kfile.Line(text)
		kind, rest := kfile.Word(line)
		_, rest, _ = bytes.Cut(rest, []byte("total="))
		total, _, ok := kfile.Number(rest)
		switch {
		case ok && string(kind) == "some":
			p.some.Observe(p.builder, slice, recording.PressureSome, p.resource, total, uint64(time.Microsecond))
		case ok && string(kind) == "full":
			p.full.Observe(p.builder, slice, recording.PressureFull, p.resource, total, uint64(time.Microsecond))
		}
	}
}
