//go:build linux

package proc

import (
	"bytes"
	"time"

	"lull/collector/internal/tally"
)

// These files are read thousands of times a second, so they are parsed in place.

// tick is USER_HZ, the unit of the times in stat on every architecture that Go supports.
const tick = 10 * time.Millisecond

// A schedstat is a thread's totals. They lag: time on a CPU is added at each
// clock tick, and time in the run queue only once the thread gets a CPU.
type schedstat struct {
	running, queued time.Duration
	arrivals        uint64 // on a CPU
}

func parseSchedstat(text []byte) schedstat {
	running, rest, _ := bytes.Cut(text, []byte(" "))
	queued, arrivals, _ := bytes.Cut(rest, []byte(" "))
	return schedstat{time.Duration(tally.Number(running)), time.Duration(tally.Number(queued)), tally.Number(arrivals)}
}

type stat struct {
	name            string
	state           byte
	parent, threads int
	born            time.Duration // since boot, rounded down to a tick
	// own is the task's faults and times, and reaped those of the children that it waited for.
	own, reaped tally.Counters
}

func (s *stat) dead() bool   { return s.state == 'Z' || s.state == 'X' }
func (s *stat) asleep() bool { return s.state != 'R' && !s.dead() }

func parseStat(text []byte) (stat, bool) {
	// The name may hold anything, brackets and spaces included.
	open, end := bytes.IndexByte(text, '('), bytes.LastIndexByte(text, ')')
	if open < 0 || end < open || end+2 >= len(text) {
		return stat{}, false
	}
	// Numbered as in proc(5).
	var field [23]uint64
	next := 3
	for word := range bytes.FieldsSeq(text[end+2:]) {
		field[next] = tally.Number(word)
		if next++; next == len(field) {
			break
		}
	}
	ticks := uint64(tick)
	return stat{
		name:    string(text[open+1 : end]),
		state:   text[end+2],
		parent:  int(field[4]),
		threads: int(field[20]),
		born:    time.Duration(field[22]) * tick,
		own:     tally.Counters{tally.MinorFaults: field[10], tally.MajorFaults: field[12], tally.UserTime: field[14] * ticks, tally.SystemTime: field[15] * ticks},
		reaped:  tally.Counters{tally.MinorFaults: field[11], tally.MajorFaults: field[13], tally.UserTime: field[16] * ticks, tally.SystemTime: field[17] * ticks},
	}, next == len(field)
}

// switches counts how often a thread left a CPU.
type switches struct{ voluntary, forced uint64 }

func parseSwitches(status []byte) switches {
	_, voluntary, _ := bytes.Cut(status, []byte("\nvoluntary_ctxt_switches:\t"))
	_, forced, _ := bytes.Cut(voluntary, []byte("\nnonvoluntary_ctxt_switches:\t"))
	return switches{tally.Number(voluntary), tally.Number(forced)}
}

// parseFunction returns a kernel symbol without its offset or the compiler's
// suffix, and "" for an address, which is all that a hidden symbol shows.
func parseFunction(symbol []byte) string {
	if end := bytes.IndexAny(symbol, "+. \n"); end >= 0 {
		symbol = symbol[:end]
	}
	if len(symbol) == 0 || symbol[0] >= '0' && symbol[0] <= '9' {
		return ""
	}
	return string(symbol)
}

// parseStack returns a stack's functions, leaf first, each followed by a space and its module if it has one.
func parseStack(text []byte) []string {
	var functions []string
	for line := range bytes.Lines(text) {
		_, symbol, _ := bytes.Cut(line, []byte("] "))
		function := parseFunction(symbol)
		if function == "" {
			continue
		}
		if _, module, found := bytes.Cut(symbol, []byte(" [")); found {
			function += " " + string(bytes.TrimRight(module, "]\n"))
		}
		functions = append(functions, function)
	}
	return functions
}

// parseSyscall returns the frame for the system call that a thread is blocked
// in, or "" if it is in none that has a known name. A running thread is not blocked.
func parseSyscall(text []byte) (frame string, blocked bool) {
	words := bytes.Fields(text)
	if len(words) < 3 {
		return "", false
	}
	// A 32-bit program, whose stack pointer is short, numbers its calls differently.
	stackPointer := words[len(words)-2]
	if words[0][0] == '-' || len(stackPointer) <= len("0xffffffff") {
		return "", true
	}
	if name := syscallName(tally.Number(words[0])); name != "" {
		return "sys_" + name, true
	}
	return "", true
}
