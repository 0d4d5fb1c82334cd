package functions

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"lull/analyze/cause"
	"lull/analyze/internal/ledger"
	"lull/analyze/internal/symbol"
	"lull/analyze/internal/tally"
	"lull/recording"
)

// A part is the time of one stack.
type part struct {
	side         int
	name, module string
	named        bool
	cause        cause.Cause
	// frames starts at the function, and is empty if there is none.
	frames      []recording.Frame
	cost, calls float64
	// unmarked is true for imported stacks, which need not say which frames are the kernel's.
	unmarked bool
}

func partsOf(s Side, side int) (parts []part) {
	for _, stack := range s.Stacks {
		if stack.Seconds <= 0 {
			continue
		}
		p := part{side: side, cause: stack.Cause, frames: stack.Frames, cost: stack.Seconds / s.Work, calls: stack.Calls, unmarked: stack.End == nil}
		if stack.End != nil {
			p.cause, p.frames = stack.End.Cause, stack.End.Frames
		}
		p.findFunction(stack)
		parts = append(parts, p)
	}
	return parts
}

func (p *part) findFunction(stack *ledger.Stack) {
	passed := endsSection
	if p.cause.Group() == cause.GroupIdle {
		passed = sleepsForCaller
	}
	if at := slices.IndexFunc(p.frames, func(f recording.Frame) bool { return !passed(f.Function) }); at > 0 {
		// A program's own function does not stand in for a kernel stack that shows only the scheduler.
		if p.frames[at-1].Kernel && !p.frames[at].Kernel {
			at--
		}
		p.frames = p.frames[at:]
	}
	// A thread that is ready waits in no function, whatever it did last.
	if len(p.frames) == 0 || p.cause.Group() == cause.GroupReady {
		p.hide()
		return
	}
	frame := p.frames[0]
	p.name, p.module, p.named = frame.Function, frame.Module, true
	if frame.Module != "" {
		p.module = path.Base(frame.Module)
	}
	switch frame.Function {
	case recording.UnlistedFunction:
		p.named = false
	case recording.UnknownFunction:
		if frame.Kernel {
			p.module = cmp.Or(p.module, "kernel")
		}
		p.name, p.named = strings.TrimSuffix(p.name+" in "+cmp.Or(p.module, stack.Process), " in "), false
	}
}

// hide leaves the time to its cause.
func (p *part) hide() { p.name, p.module, p.named, p.frames = "<"+string(p.cause)+">", "", false, nil }

// endsSection is true of an unlock, on which a sample marks the end of its caller's section with interrupts off.
func endsSection(function string) bool { return strings.Contains(function, "raw_spin_unlock_irq") }

var sleepPrefixes = []string{
	"schedule", "io_schedule", "context_switch", "finish_task_switch", "switch_to", "perf_", "bpf_", "traceiter_", "trace_event_",
	"wait_for_common", "do_wait_for_common", "wait_for_completion", "wait_woken", "bit_wait", "wait_on_bit", "out_of_line_wait_on_bit",
}

// sleepsForCaller is true of the functions that every wait ends in.
func sleepsForCaller(function string) bool {
	function = strings.TrimLeft(function, "_")
	return slices.ContainsFunc(sleepPrefixes, func(prefix string) bool { return strings.HasPrefix(function, prefix) })
}

// hideOneSided leaves a state's time to its causes where one side has no stacks for it.
// Every function of the other would otherwise seem new.
func hideOneSided(parts []part) {
	const leastBlind = 0.25 // of the other side's cost; less may have escaped the samples
	type sums struct{ all, stacked [2]float64 }
	states := map[string]sums{}
	for _, p := range parts {
		s := states[p.cause.Group()]
		if s.all[p.side] += p.cost; len(p.frames) > 0 {
			s.stacked[p.side] += p.cost
		}
		states[p.cause.Group()] = s
	}
	for i := range parts {
		p := &parts[i]
		if s, other := states[p.cause.Group()], 1-p.side; s.stacked[other] == 0 && s.all[other] >= leastBlind*s.all[p.side] {
			p.hide()
		}
	}
}

// renames maps the functions that only the base has to those that only the new side has, where they do one job.
func renames(parts []part) map[string]string {
	if len(parts) == 0 || parts[0].side != base {
		return nil
	}
	own, kernel := [2]map[string]float64{{}, {}}, map[string]bool{}
	for _, p := range parts {
		cost := p.cost
		for _, frame := range p.frames {
			own[p.side][frame.Function] += cost
			if cost = 0; frame.Kernel || p.unmarked && p.cause != cause.User {
				kernel[frame.Function] = true
			}
		}
	}
	role := func(name string) string {
		if kernel[name] {
			return symbol.Role(name)
		}
		return "user " + symbol.Original(name)
	}
	heirs, renamed := map[string]string{}, map[string]string{}
	for _, name := range tally.Ranked(own[next]) {
		if _, both := own[base][name]; !both && heirs[role(name)] == "" {
			heirs[role(name)] = name
		}
	}
	for name := range own[base] {
		if _, both := own[next][name]; !both && heirs[role(name)] != "" {
			renamed[name] = heirs[role(name)]
		}
	}
	return renamed
}
