//go:build linux

package ebpf

import (
	"fmt"
	"slices"
	"time"

	"github.com/cilium/ebpf/link"

	"lull/bpf"
	"lull/recording"
)

// socketTrial is how long a workload has to show a socket.
const socketTrial = time.Second

// hookSocketCalls attaches or detaches the hook on every system call, where the kernel needs it.
func (s *source) hookSocketCalls(wanted bool) (err error) {
	program := s.hooks.Programs[bpf.KernelProgOnSocketCall]
	switch {
	case program == nil || wanted == (s.socketCalls != nil):
	case wanted:
		if s.socketCalls, err = link.AttachTracing(link.TracingOptions{Program: program}); err != nil {
			return fmt.Errorf("attaching %s: %w", bpf.KernelProgOnSocketCall, err)
		}
	default:
		err, s.socketCalls = s.socketCalls.Close(), nil
	}
	return err
}

// mayUseSockets spares a workload that has shown no socket the hook on every system call.
func (s *source) mayUseSockets(slice *recording.Slice) bool {
	return s.connections.memory != nil || slice.End < socketTrial || slices.ContainsFunc(slice.Spans, func(span recording.Span) bool {
		return (span.Via == recording.ViaSocket || span.Wake == recording.WakeNetwork) && !s.Builder.Run.Threads[span.Thread].Outside
	})
}
