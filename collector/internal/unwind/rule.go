package unwind

import (
	"bytes"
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
}

// framePointer is the rule of code that has no table, such as Go's and most that is made at run time.
var framePointer = Rule{known: true, cfa: at(BP, 16, false), ip: at(cfa, -8, true), bp: at(cfa, -16, true)}

func at(register uint64, offset int64, stored bool) place {
	return place{int32(offset), uint8(register), register <= cfa && offset == int64(int32(offset)), stored}
}

// Linkers give a procedure linkage table this expression: SP + 8, and 8 more once a stub has pushed its number.
// The byte between the two parts is where in the stub that happens.
const pltBefore, pltAfter = "\x77\x08\x80\x00\x3f\x1a", "\x2a\x33\x24\x22"

func newRule(row *frame.FrameContext, common *frame.CommonInformationEntry, addr uint64) Rule {
	rule := Rule{bp: savedAt(row.Regs[BP]), bx: savedAt(row.Regs[BX]), signal: strings.Contains(common.Augmentation, "S")}
	returns, stated := row.Regs[row.RetAddrReg]
	rule.ip, rule.outermost = savedAt(returns), stated && returns.Rule == frame.RuleUndefined
	const literal0 = 0x30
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
		if address := evaluate(rule.Expression); !address.stored {
			address.stored = true
			return address
		}
	}
	return place{}
}

// evaluate knows the one form of expression that signal frames and realigned stacks use:
// a register plus an offset, which may then be dereferenced.
func evaluate(code []byte) place {
	const baseRegister0, dereference = 0x70, "\x06"
	if len(code) < 2 || code[0] < baseRegister0 || code[0] > baseRegister0+IP {
		return place{}
	}
	rest := bytes.NewBuffer(code[1:])
	offset, _ := leb128.DecodeSigned(rest)
	if rest.Len() > 0 && rest.String() != dereference {
		return place{}
	}
	return at(uint64(code[0]-baseRegister0), offset, rest.Len() > 0)
}
