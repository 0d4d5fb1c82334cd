//go:build linux

package perfevent

import (
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"lull/collector/internal/unwind"
)

func TestOnlyWhatTheKernelCopiedIsRead(t *testing.T) {
	registers := make([]uint64, len(sampledRegisters))
	registers[6], registers[7], registers[8] = 0xb9, 0x59, 0x19
	record := slices.Concat([]uint64{0, 0, 0, 1, 0x19, 5<<32 | 12, 77, unix.PERF_SAMPLE_REGS_ABI_64}, registers, []uint64{24, 1, 2, 3, 16})
	var sample Sample
	var taken unwind.Copy
	if !decodeCopy(record, &sample, &taken) || sample.Sleep != (SleepID{5, 77}) || !slices.Equal(taken.Stack, []uint64{1, 2}) {
		t.Errorf("got %+v and %+v", sample, taken)
	}
	if r := taken.Registers; r[unwind.BP] != 0xb9 || r[unwind.SP] != 0x59 || r[unwind.IP] != 0x19 {
		t.Errorf("the registers are %x", r)
	}
	for length := 5; length < len(record); length++ {
		if decodeCopy(record[:length], &sample, &taken) {
			t.Errorf("%d words of %d gave a copy", length, len(record))
		}
	}
}
