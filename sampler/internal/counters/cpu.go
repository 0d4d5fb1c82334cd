//go:build linux

package counters

import (
	"bytes"
	"strconv"
	"time"

	"lull/recording"
	"lull/sampler/internal/kfile"
)

// userTick is the unit of /proc/stat on every architecture that Go supports.
const userTick = uint64(10 * time.Millisecond)

// cpuColumns are those of /proc/stat, once nice is folded into user.
var cpuColumns = [...]string{
	recording.CPUUser, recording.CPUSystem, recording.CPUIdle, recording.CPUIOWait,
	recording.CPUIRQ, recording.CPUSoftIRQ, recording.CPUSteal,
}

// cpuTimes parses /proc/stat.
type cpuTimes struct {
	builder  *recording.Builder
	cpus     map[uint64]*cpu
	switches kfile.Counter
	reading  int
}

type cpu struct {
	name    string
	columns [len(cpuColumns)]kfile.Counter
	seen    int // the last reading that listed it
}

func (c *cpuTimes) parse(text []byte, slice *recording.Slice) {
	c.reading++
	for len(text) > 0 {
		var line []byte
		line, text = kfile.Line(text)
		key, rest := kfile.Word(line)
		if suffix, isCPU := bytes.CutPrefix(key, []byte("cpu")); isCPU {
			if number, _, ok := kfile.Number(suffix); ok {
				c.parseCPU(number, rest, slice)
			}
		} else if value, _, ok := kfile.Number(rest); ok && string(key) == "ctxt" {
			c.switches.Observe(c.builder, slice, recording.ContextSwitches, "", value, 1)
		}
	}
}

func (c *cpuTimes) parseCPU(number uint64, line []byte, slice *recording.Slice) {
	var fields [len(cpuColumns) + 1]uint64
	n := kfile.Numbers(line, fields[:])
	if n < 4 {
		return
	}
	fields[1] += fields[0]
	one := c.cpus[number]
	// The time that a CPU spent offline belongs to no slice.
	if one == nil || one.seen != c.reading-1 {
		one = &cpu{name: strconv.FormatUint(number, 10)}
		c.cpus[number] = one
	}
	one.seen = c.reading
	for i, value := range fields[1:n] {
		counter := &one.columns[i]
		// Idle and iowait step back a little when the kernel reassigns a sleep between them.
		if last := counter.Last(); value < last && last-value < uint64(time.Minute)/userTick {
			continue
		}
		counter.Observe(c.builder, slice, cpuColumns[i], one.name, value, userTick)
	}
}
