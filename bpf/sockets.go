//go:build linux

package bpf

import (
	"errors"
	"math/rand/v2"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/btf"
	"golang.org/x/sys/unix"
)

// configureSockets chooses between the tracepoints of sockets and, before 6.3, that of every system call.
func configureSockets(spec *ebpf.CollectionSpec, kernel *btf.Spec) error {
	var jiffy unix.Timespec
	if err := errors.Join(
		unix.ClockGetres(unix.CLOCK_MONOTONIC_COARSE, &jiffy),
		spec.Variables[KernelVarJiffyNs].Set(uint64(jiffy.Nano())),
		spec.Variables[KernelVarSecret].Set(rand.Uint64()),
	); err != nil {
		return err
	}
	if tracepointArguments(kernel, spec.Programs[KernelProgOnSocketSend].AttachTo) > 0 {
		delete(spec.Programs, KernelProgOnSocketCall)
		delete(spec.Programs, KernelProgOnSegment)
		return nil
	}
	for _, name := range append([]string{KernelProgOnSocketSend, KernelProgOnSocketReceive, KernelProgOnSocketData}, TimingHooks...) {
		delete(spec.Programs, name)
	}
	var directions [512]uint8
	for _, call := range []int{unix.SYS_READ, unix.SYS_READV, unix.SYS_RECVFROM, unix.SYS_RECVMSG} {
		directions[call] = 1
	}
	for _, call := range []int{unix.SYS_WRITE, unix.SYS_WRITEV, unix.SYS_SENDTO, unix.SYS_SENDMSG, unix.SYS_SENDFILE} {
		directions[call] = 2
	}
	return spec.Variables[KernelVarCallDirections].Set(directions)
}
