package index

import (
	"slices"
	"strings"

	"lull/analyze/cause"
	"lull/recording"
)

// nonIdle reports whether time under a cause, at a stack, kept a thread from work that it had.
// It is false wherever a thread with nothing to do would wait in the same way.
func nonIdle(c cause.Cause, stack []recording.Frame) bool {
	switch c {
	case cause.Sleep, cause.Pipe, cause.Unknown:
		return false
	case cause.Network:
		// A network file system is storage, and not a client.
		return passes(stack, "nfs", "rpc_", "cifs", "smb2", "ceph", "p9_", "filemap_fault")
	case cause.Lock:
		// Thread pools park on futexes and semaphores.
		return len(stack) > 0 && !passes(stack, "futex", "semtimedop")
	}
	return true
}

// passes reports whether the name of a kernel function in a stack holds one of some parts.
func passes(stack []recording.Frame, parts ...string) bool {
	return slices.ContainsFunc(stack, func(frame recording.Frame) bool {
		return frame.Kernel && slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(frame.Function, part) })
	})
}
