//go:build linux

package ebpf

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/sys/unix"

	"lull/recording"
)

// compatCall is COMPAT_CALL of the BPF side.
const compatCall = 0x4000

// callTables has each architecture's system calls, and those of its 32-bit programs.
var callTables = map[string][2]*arch.Info{"amd64": {arch.X86_64, arch.I386}, "arm64": {arch.AARCH64, arch.ARM}}

// systemCallName is as in recording.SystemCall.
func systemCallName(number, failure uint16) string {
	name := fmt.Sprint("syscall_", number&^compatCall)
	if table := callTables[runtime.GOARCH][min(number/compatCall, 1)]; table != nil {
		name = cmp.Or(table.SyscallNumbers[int(number&^compatCall)], name)
	}
	// These never reach the program: the kernel makes the call again, or turns them into EINTR.
	const firstRestart, lastRestart = 512, 516
	if failure == 0 || failure >= firstRestart && failure <= lastRestart {
		return name
	}
	return name + " " + cmp.Or(unix.ErrnoName(syscall.Errno(failure)), fmt.Sprint("E", failure))
}

func (s *source) addSystemCalls(use *recording.ObjectUse) {
	for i, key := range s.calls.system.keys {
		total := s.calls.system.values[i]
		use.System = append(use.System, recording.SystemCalls{
			Process: s.registry.peer(key.Process), Name: s.Builder.Series(recording.SystemCall, systemCallName(key.Number, key.Error)),
			Count: total.Count, Time: time.Duration(total.Time),
		})
	}
	slices.SortFunc(use.System, func(a, b recording.SystemCalls) int {
		return cmp.Or(cmp.Compare(a.Process, b.Process), cmp.Compare(a.Name, b.Name))
	})
}
