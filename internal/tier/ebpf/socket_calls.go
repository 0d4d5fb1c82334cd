//go:build linux

package ebpf

import (
	"fmt"
	"slices"
	"time"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/btf"
	"github.com/cilium/ebpf/link"
	"golang.org/x/sys/unix"

	"lull/recording"
)

// socketTrial is how long a workload has to show a socket.
const socketTrial = time.Second

// configureSockets chooses between the tracepoints of sockets and, before 6.3, that of every system call.
func configureSockets(spec *ebpf.CollectionSpec, kernel *btf.Spec) error {
	if tracepointArguments(kernel, spec.Programs[kernelProgOnSocketSend].AttachTo) > 0 {
		delete(spec.Programs, kernelProgOnSocketCall)
		return nil
	}
	for _, name := range []string{kernelProgOnSocketSend, kernelProgOnSocketReceive, kernelProgOnSocketData} {
		delete(spec.Programs, name)
	}
	var directions [512]uint8
	for _, call := range []int{unix.SYS_READ, unix.SYS_READV, unix.SYS_RECVFROM, unix.SYS_RECVMSG} {
		directions[call] = 1
	}
	for _, call := range []int{unix.SYS_WRITE, unix.SYS_WRITEV, unix.SYS_SENDTO, unix.SYS_SENDMSG, unix.SYS_SENDFILE} {
		directions[call] = 2
	}
	return spec.Variables[kernelVarCallDirections].Set(directions)
}

// hookSocketCalls attaches or detaches the hook on every system call, where the kernel needs it.
func (s *source) hookSocketCalls(wanted bool) (err error) {
	r, program := &s.requests, s.hooks.Programs[kernelProgOnSocketCall]
	switch {
	case program == nil || wanted == (r.calls != nil):
	case wanted:
		if r.calls, err = link.AttachTracing(link.TracingOptions{Program: program}); err != nil {
			return fmt.Errorf("attaching %s: %w", kernelProgOnSocketCall, err)
		}
	default:
		err, r.calls = r.calls.Close(), nil
	}
	return err
}

// mayUseSockets spares a workload that has shown no socket the hook on every system call.
func (s *source) mayUseSockets(slice *recording.Slice) bool {
	return s.requests.memory != nil || slice.End < socketTrial || slices.ContainsFunc(slice.Spans, func(span recording.Span) bool {
		return (span.Via == recording.ViaSocket || span.Wake == recording.WakeNetwork) && !s.Builder.Run.Threads[span.Thread].Outside
	})
}
