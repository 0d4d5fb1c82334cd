// Package workload holds two judgements that the analysis shares with those who watch a
// workload as it runs: how many bytes it moved, and whether a wait held it back.
package workload

import (
	"slices"
	"strings"

	"lull/analyze/cause"
	"lull/recording"
)

// Transferred counts reads and writes at one level as one amount. A copy reads and writes each byte, and counts once.
func Transferred[N uint64 | float64](read, written N) N { return max(read, written) }

// BytesMoved counts what a thread moved. System calls miss mapped files and rings,
// and storage misses what the cache served, so the level that saw more is taken.
func BytesMoved(a recording.Activity) uint64 {
	return max(Transferred(a.ReadBytes, a.WriteBytes), Transferred(a.DiskRead, a.DiskWritten))
}

// Imposed reports whether time under a cause, at a stack, kept a thread from work that it had.
// It is false wherever a thread with nothing to do would wait in the same way.
func Imposed(c cause.Cause, stack []recording.Frame) bool {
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
