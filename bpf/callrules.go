//go:build linux

package bpf

import (
	"errors"
	"os"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/btf"
	"golang.org/x/sys/unix"

	"lull/recording"
)

// A callGroup is system calls that name their objects alike, and count as one kind.
type callGroup struct {
	form    KernelForm
	call    recording.Call
	numbers []int
}

// callGroups are those of every architecture.
var callGroups = []callGroup{
	{KernelFormFORM_STREAM, recording.CallRead, []int{unix.SYS_READ, unix.SYS_READV}},
	{KernelFormFORM_STREAM, recording.CallWrite, []int{unix.SYS_WRITE, unix.SYS_WRITEV}},
	{KernelFormFORM_STREAM, recording.CallReceive, []int{unix.SYS_RECVFROM, unix.SYS_RECVMSG}},
	{KernelFormFORM_STREAM, recording.CallSend, []int{unix.SYS_SENDTO, unix.SYS_SENDMSG}},
	{KernelFormFORM_POSITIONED, recording.CallRead, []int{unix.SYS_PREAD64, unix.SYS_PREADV, unix.SYS_PREADV2}},
	{KernelFormFORM_POSITIONED, recording.CallWrite, []int{unix.SYS_PWRITE64, unix.SYS_PWRITEV, unix.SYS_PWRITEV2}},
	// These two return a number of messages.
	{KernelFormFORM_DESCRIPTOR, recording.CallReceive, []int{unix.SYS_RECVMMSG}},
	{KernelFormFORM_DESCRIPTOR, recording.CallSend, []int{unix.SYS_SENDMMSG}},
	{KernelFormFORM_DESCRIPTOR, recording.CallSync, []int{unix.SYS_FSYNC, unix.SYS_FDATASYNC, unix.SYS_SYNCFS}},
	{KernelFormFORM_DESCRIPTOR, recording.CallStat, []int{unix.SYS_FSTAT}},
	{KernelFormFORM_DESCRIPTOR, recording.CallList, []int{unix.SYS_GETDENTS64}},
	{KernelFormFORM_SPLICE, recording.CallCopyFrom, []int{unix.SYS_SPLICE, unix.SYS_COPY_FILE_RANGE}},
	{KernelFormFORM_SENDFILE, recording.CallCopyFrom, []int{unix.SYS_SENDFILE}},
	{KernelFormFORM_MAP, recording.CallMap, []int{unix.SYS_MMAP}},
	{KernelFormFORM_PATH_AT, recording.CallOpen, []int{unix.SYS_OPENAT, unix.SYS_OPENAT2, unix.SYS_MKDIRAT}},
	{KernelFormFORM_PATH_AT, recording.CallStat, []int{unix.SYS_STATX, unix.SYS_FACCESSAT, unix.SYS_FACCESSAT2}},
	{KernelFormFORM_PATH_AT, recording.CallRename, []int{unix.SYS_RENAMEAT2}},
	{KernelFormFORM_PATH_AT, recording.CallUnlink, []int{unix.SYS_UNLINKAT}},
	{KernelFormFORM_WAIT, 0, []int{unix.SYS_FLOCK, unix.SYS_FCNTL, unix.SYS_FALLOCATE, unix.SYS_FTRUNCATE, unix.SYS_SYNC_FILE_RANGE, unix.SYS_CONNECT}},
	{KernelFormFORM_POLL, 0, []int{unix.SYS_PPOLL, unix.SYS_PSELECT6, unix.SYS_EPOLL_PWAIT, unix.SYS_EPOLL_PWAIT2}},
	{KernelFormFORM_SLEEP, 0, []int{unix.SYS_NANOSLEEP, unix.SYS_CLOCK_NANOSLEEP}},
	{KernelFormFORM_COLLECT, 0, []int{unix.SYS_IO_SUBMIT, unix.SYS_IO_GETEVENTS, unix.SYS_IO_PGETEVENTS, unix.SYS_IO_URING_ENTER}},
}

// CallHooks has each exit before its entry. They are attached only while calls are traced.
var CallHooks = []string{KernelProgOnCallExit, KernelProgOnCallEntry, KernelProgOnDirectRequest, KernelProgOnFileFault, KernelProgOnWriteback, KernelProgOnEviction}

// configureCalls tells the programs of this architecture's system calls, and drops those whose tracepoints the kernel lacks.
func configureCalls(spec *ebpf.CollectionSpec, kernel *btf.Spec) error {
	for _, name := range CallHooks {
		if tracepointArguments(kernel, spec.Programs[name].AttachTo) == 0 {
			delete(spec.Programs, name)
		}
	}
	var rules [512]struct{ Form, Call uint8 }
	for _, groups := range [][]callGroup{callGroups, ownCallGroups} {
		for _, group := range groups {
			for _, number := range group.numbers {
				rules[number].Form, rules[number].Call = uint8(group.form), uint8(group.call)
			}
		}
	}
	return errors.Join(
		spec.Variables[KernelVarCallRules].Set(rules),
		spec.Variables[KernelVarFutexCall].Set(uint32(unix.SYS_FUTEX)),
		spec.Variables[KernelVarOpenDirect].Set(uint32(unix.O_DIRECT)),
		spec.Variables[KernelVarPageBytes].Set(uint32(os.Getpagesize())),
	)
}
