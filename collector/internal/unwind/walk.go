package unwind

// MaxFrames bounds a walk.
const MaxFrames = 256

// A Copy is a thread's user registers, by their DWARF numbers, and its stack from the stack pointer up.
// It may hold secrets, and must not outlive the walk.
type Copy struct {
	Registers [IP + 1]uint64
	Stack     []uint64
}

// An End says why a walk stopped.
type End uint8

// The ends.
const (
	Lost    End = iota // the way to the next caller is not known
	Whole              // it reached the thread's start
	TooDeep            // the stack goes on past the copy, or past MaxFrames
)

// Walk appends the thread's address and then return addresses, outwards. ruleAt reports whether an address is code.
func (c *Copy) Walk(addrs []uint64, ruleAt func(addr uint64) (Rule, bool)) ([]uint64, End) {
	w := walker{stack: c.Stack, bottom: c.Registers[SP], known: 1<<cfa - 1}
	copy(w.registers[:], c.Registers[:])
	// A call may be the last instruction of its function, so a return address is looked up one byte back.
	var back uint64
	for depth := range MaxFrames {
		addr := w.registers[IP] - back
		rule, isCode := ruleAt(addr)
		if !isCode {
			return addrs, Lost
		}
		if addrs = append(addrs, addr); depth > 0 {
			addrs[len(addrs)-1]++
		}
		if rule.outermost {
			return addrs, Whole
		}
		if !rule.known {
			if !w.step(&framePointer) {
				return addrs, Lost
			}
		} else if !w.step(&rule) {
			if w.overran {
				return addrs, TooDeep
			}
			return addrs, Lost
		}
		if back = 1; rule.signal {
			back = 0
		}
	}
	return addrs, TooDeep
}

type walker struct {
	registers [cfa + 1]uint64
	known     uint32 // a bit for each register
	stack     []uint64
	bottom    uint64
	overran   bool
}

// step moves to the caller.
func (w *walker) step(rule *Rule) bool {
	w.overran = false
	frame, ok := w.value(rule.cfa)
	if !ok || frame < w.registers[SP] || frame == w.registers[SP] && rule.ip.stored {
		return false
	}
	w.registers[cfa], w.known = frame, w.known|1<<cfa
	ip, ok := w.value(rule.ip)
	if !ok {
		return false
	}
	// An epilogue has already restored what its rule still places below the stack pointer.
	bp, savedBP := w.value(rule.bp)
	bx, savedBX := w.value(rule.bx)
	if savedBP {
		w.registers[BP] = bp
	}
	if savedBX {
		w.registers[BX] = bx
	}
	w.registers[SP], w.registers[IP], w.known = frame, ip, 1<<SP|1<<IP|1<<BP|1<<BX
	return true
}

func (w *walker) value(p place) (uint64, bool) {
	if !p.set || w.known&(1<<p.register) == 0 || p.scale != 0 && w.known&(1<<p.index) == 0 {
		return 0, false
	}
	value := w.registers[p.register] + uint64(int64(p.offset)) + w.registers[p.index]*uint64(p.scale)
	if !p.stored {
		return value + uint64(p.then), true
	}
	if value < w.bottom || (value-w.bottom)%8 != 0 {
		return 0, false
	}
	if word := (value - w.bottom) / 8; word < uint64(len(w.stack)) {
		return w.stack[word] + uint64(p.then), true
	}
	w.overran = true
	return 0, false
}
