package unwind

import (
	"bytes"
	"math"
	"strings"

	"github.com/go-delve/delve/pkg/dwarf/frame"
	"github.com/go-delve/delve/pkg/dwarf/leb128"
)

// DWARF's numbers of the registers that unwinding follows.
const (
	BX = 3
	BP = 6
	SP = 7
	IP = 16
	// cfa stands for the canonical frame address: the stack pointer before the call.
	cfa = 17
)

// A Rule says how to get from a function, at one address, to its caller. The zero Rule knows nothing.
type Rule struct {
	cfa, ip, bp, bx place
	known           bool
	// outermost marks where a thread starts, and signal the frame in which the kernel saved an interrupted one.
	outermost, signal bool
}

// A place is a register plus an offset, or what is stored there. The zero place leaves a value as it is.
type place struct {
	offset      int32
	register    uint8
	set, stored bool
	// If scale is not 0, the register index times it is added to the offset. then is added last, to what was stored.
	index, scale uint8
	then         int32
}

// framePointer is the rule of code that has no table, such as Go's and most that is made at run time.
var framePointer = Rule{known: true, cfa: at(BP, 16, false), ip: at(cfa, -8, true), bp: at(cfa, -16, true)}

func at(register uint64, offset int64, stored bool) place {
	return place{offset: int32(offset), register: uint8(register), set: register <= cfa && offset == int64(int32(offset)), stored: stored}
}

// Linkers give a procedure linkage table this expression: SP + 8, and 8 more once a stub has pushed its number.
// The byte between the two parts is where in the stub that happens.
const pltBefore, pltAfter = "\x77\x08\x80\x00\x3f\x1a", "\x2a\x33\x24\x22"

func newRule(row *frame.FrameContext, common *frame.CommonInformationEntry, addr uint64) Rule {
	rule := Rule{bp: savedAt(row.Regs[BP]), bx: savedAt(row.Regs[BX]), signal: strings.Contains(common.Augmentation, "S")}
	returns, stated := row.Regs[row.RetAddrReg]
	rule.ip, rule.outermost = savedAt(returns), stated && returns.Rule == frame.RuleUndefined
	switch code := row.CFA.Expression; {
	case row.CFA.Rule == frame.RuleCFA:
		rule.cfa = at(row.CFA.Reg, row.CFA.Offset, false)
	case len(code) == len(pltBefore)+1+len(pltAfter) && bytes.HasPrefix(code, []byte(pltBefore)) && bytes.HasSuffix(code, []byte(pltAfter)):
		if rule.cfa = at(SP, 8, false); byte(addr&15) >= code[len(pltBefore)]-literal0 {
			rule.cfa.offset += 8
		}
	default:
		rule.cfa = evaluate(code)
	}
	if rule.known = rule.outermost || rule.cfa.set && rule.cfa.register != cfa && rule.ip.set; !rule.known {
		return Rule{}
	}
	return rule
}

func savedAt(rule frame.DWRule) place {
	switch rule.Rule {
	case frame.RuleOffset, frame.RuleValOffset:
		return at(cfa, rule.Offset, rule.Rule == frame.RuleOffset)
	case frame.RuleRegister:
		return at(rule.Reg, 0, false)
	case frame.RuleExpression:
		if address := evaluate(rule.Expression); !address.stored && address.then == 0 {
			address.stored = true
			return address
		}
	}
	return place{}
}

// DWARF's operations.
const (
	literal0, baseRegister0                   = 0x30, 0x70
	dereference, multiply, plus, plusConstant = "\x06", "\x1e", "\x22", "\x23"
)

// evaluate knows the expressions of signal frames, realigned stacks and OpenSSL's assembly. They are a register plus an offset,
// followed by any of these in this order: another register times a small number is added, it is dereferenced, a constant is added.
func evaluate(code []byte) (p place) {
	rest := bytes.NewBuffer(code)
	take := func(operations string) bool {
		found := bytes.HasPrefix(rest.Bytes(), []byte(operations))
		if found {
			rest.Next(len(operations))
		}
		return found
	}
	// numbered takes one of count operations that differ only by a number.
	numbered := func(first, count byte) (number byte, found bool) {
		if rest.Len() == 0 || rest.Bytes()[0]-first >= count {
			return 0, false
		}
		return rest.Next(1)[0] - first, true
	}
	register, found := numbered(baseRegister0, IP+1)
	if !found || rest.Len() == 0 {
		return place{}
	}
	offset, _ := leb128.DecodeSigned(rest)
	p = at(uint64(register), offset, false)
	if p.index, found = numbered(baseRegister0, IP+1); found {
		if !take("\x00") {
			return place{}
		}
		if p.scale, found = numbered(literal0, 32); !found || !take(multiply+plus) {
			return place{}
		}
	}
	if p.stored = take(dereference); take(plusConstant) {
		constant, _ := leb128.DecodeUnsigned(rest)
		p.then, p.set = int32(constant), p.set && constant <= math.MaxInt32
	}
	if rest.Len() > 0 {
		return place{}
	}
	return p
}
