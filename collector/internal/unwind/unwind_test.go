package unwind

import (
	"bytes"
	"slices"
	"testing"
)

const sectionAddr, codeAddr = 0x8000, 0x1000

// section makes an .eh_frame with a function of 0x100 bytes for each list of instructions.
func section(functions ...string) []byte {
	record := func(body []byte) []byte { return append(le.AppendUint32(nil, uint32(len(body))), body...) }
	// On entry the frame's address is SP + 8, and the return address lies below it.
	data := record([]byte("\x00\x00\x00\x00\x01zR\x00\x01\x78\x10\x01\x1b\x0c\x07\x08\x90\x01"))
	for i, instructions := range functions {
		body := le.AppendUint32(nil, uint32(len(data)+4))
		body = le.AppendUint32(body, uint32(codeAddr+0x100*i-(sectionAddr+len(data)+8)))
		body = append(le.AppendUint32(body, 0x100), 0)
		data = append(data, record(append(body, instructions...))...)
	}
	return data
}

var example = section(
	"\x44\x0e\x18",     // 0x1000: takes 16 more bytes after its fourth
	"\x0e\x10\x86\x02", // 0x1100: has pushed BP
	"\x0c\x06\x10",     // 0x1200: has its frame at BP + 16
	"\x07\x10",         // 0x1300: starts a thread
	"\x0b",             // 0x1400: restores a state that it never saved
	"\x0f\x0b"+pltBefore+"\x3b"+pltAfter,               // 0x1500
	"\x0f\x05\x77\x08\x06\x23\x08",                     // 0x1600: keeps its first stack pointer at SP + 8
	"\x0f\x0a\x77\x08\x76\x00\x38\x1e\x22\x06\x23\x08", // 0x1700: keeps it at SP + 8 + 8 * BP
)

func walk(data []byte, taken *Copy) ([]uint64, End) {
	index := ReadIndex(bytes.NewReader(data), sectionAddr)
	return taken.Walk(nil, func(addr uint64) (Rule, bool) {
		if index == nil {
			return Rule{}, false
		}
		return index.Rule(bytes.NewReader(data), addr), addr >= codeAddr && addr < 0x2000
	})
}

func TestWalk(t *testing.T) {
	const bottom = 0x7000_0000
	for name, test := range map[string]struct {
		ip, bp      uint64
		stack, want []uint64
		end         End
	}{
		"before a prologue": {0x1000, 0, []uint64{0x1310}, []uint64{0x1000, 0x1310}, Whole},
		"after it":          {0x1004, 0, []uint64{0x1210, 0x1210, 0x1310}, []uint64{0x1004, 0x1310}, Whole},
		"a caller's BP is restored": {
			0x1110, 7, []uint64{bottom + 24, 0x1210, 0, 0, 0x1310}, []uint64{0x1110, 0x1210, 0x1310}, Whole,
		},
		"a call ends its function":          {0x1000, 0, []uint64{0x1400}, []uint64{0x1000, 0x1400}, Whole},
		"a stub that has pushed":            {0x150b, 0, []uint64{3, 0x1310}, []uint64{0x150b, 0x1310}, Whole},
		"a stub that has not":               {0x1506, 0, []uint64{0x1310}, []uint64{0x1506, 0x1310}, Whole},
		"a stack pointer that was stored":   {0x1610, 0, []uint64{0, bottom + 24, 0, 0x1310}, []uint64{0x1610, 0x1310}, Whole},
		"one that was stored past an array": {0x1710, 2, []uint64{0, 0, 0, bottom + 32, 0x1310}, []uint64{0x1710, 0x1310}, Whole},
		"code without a table":              {0x1900, bottom + 8, []uint64{0, 0, 0x1310}, []uint64{0x1900, 0x1310}, Whole},
		"a malformed entry":                 {0x1410, 0, []uint64{0x1310}, []uint64{0x1410}, Lost},
		"a return to what is no code":       {0x1000, 0, []uint64{0xdead0000}, []uint64{0x1000}, Lost},
		"a frame pointer that leads round":  {0x1900, bottom, []uint64{bottom, 0x1901}, []uint64{0x1900, 0x1901}, Lost},
		"the copy ends":                     {0x1004, 0, []uint64{0, 0}, []uint64{0x1004}, TooDeep},
	} {
		taken := &Copy{Stack: test.stack}
		taken.Registers[IP], taken.Registers[SP], taken.Registers[BP] = test.ip, bottom, test.bp
		if got, end := walk(example, taken); !slices.Equal(got, test.want) || end != test.end {
			t.Errorf("%s: got %x and the end %d, want %x and %d", name, got, end, test.want, test.end)
		}
	}
}

func TestAnEntryThatSavesStatesWithoutEndIsNotRun(t *testing.T) {
	for states, want := range map[int]bool{10: true, 2000: false} {
		data := section(string(bytes.Repeat([]byte{0x0a}, states)))
		if got := ReadIndex(bytes.NewReader(data), sectionAddr).Rule(bytes.NewReader(data), codeAddr).known; got != want {
			t.Errorf("with %d states the rule is known: %v", states, got)
		}
	}
}

func FuzzWalk(f *testing.F) {
	f.Add(example, uint16(0x1110), []byte("\x18\x00\x00\x00\x00\x00\x00\x00\x10\x12\x00\x00\x00\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, data []byte, ip uint16, stack []byte) {
		taken := &Copy{}
		for taken.Registers[IP] = uint64(ip); len(stack) >= 8; stack = stack[8:] {
			taken.Stack = append(taken.Stack, le.Uint64(stack))
		}
		if addrs, _ := walk(data, taken); len(addrs) > MaxFrames {
			t.Errorf("%d frames", len(addrs))
		}
		if size := ReadIndex(bytes.NewReader(data), sectionAddr).Size(); size > 2*len(data) {
			t.Errorf("a section of %d bytes gave an index of %d", len(data), size)
		}
	})
}
