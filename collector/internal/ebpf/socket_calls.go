//go:build linux

package ebpf

import (
	"slices"
	"time"

	"lull/bpf"
	"lull/recording"
)

// socketTrial is how long a workload has to show a socket.
const socketTrial = time.Second

// hookSocketCalls attaches or detaches the hook on every system call, where the kernel needs it.
func (s *source) hookSocketCalls(wanted bool) error {
	if wanted {
		return s.hooks.Attach(bpf.KernelProgOnSocketCall)
	}
	return s.hooks.Detach(bpf.KernelProgOnSocketCall)
}

// mayUseSockets spares a workload that has shown no socket the hook on every system call.
func (s *source) mayUseSockets(slice *recording.Slice) bool {
	return s.connections.memory != nil || slice.End < socketTrial || slices.ContainsFunc(slice.Spans, func(span recording.Span) bool {
		return (span.Via == recording.ViaSocket || span.Wake == recording.WakeNetwork) && !s.Builder.Run.Threads[span.Thread].Outside
	})
}
