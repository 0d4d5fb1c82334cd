//go:build linux

package ebpf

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
	form    kernelForm
	call    recording.Call
	numbers []int
}

// callGroups are those of every architecture.
var callGroups = []callGroup{
	{kernelFormFORM_STREAM, recording.CallRead, []int{unix.SYS_READ, unix.SYS_READV}},
	{kernelFormFORM_STREAM, recording.CallWrite, []int{unix.SYS_WRITE, unix.SYS_WRITEV}},
	{kernelFormFORM_STREAM, recording.CallReceive, []int{unix.SYS_RECVFROM, unix.SYS_RECVMSG}},
	{kernelFormFORM_STREAM, recording.CallSend, []int{unix.SYS_SENDTO, unix.SYS_SENDMSG}},
	{kernelFormFORM_POSITIONED, recording.CallRead, []int{unix.SYS_PREAD64, unix.SYS_PREADV, unix.SYS_PREADV2}},
	{kernelFormFORM_POSITIONED, recording.CallWrite, []int{unix.SYS_PWRITE64, unix.SYS_PWRITEV, unix.SYS_PWRITEV2}},
	// These two return a number of messages.
	{kernelFormFORM_DESCRIPTOR, recording.CallReceive, []int{unix.SYS_RECVMMSG}},
	{kernelFormFORM_DESCRIPTOR, recording.CallSend, []int{unix.SYS_SENDMMSG}},
	{kernelFormFORM_DESCRIPTOR, recording.CallSync, []int{unix.SYS_FSYNC, unix.SYS_FDATASYNC, unix.SYS_SYNCFS}},
	{kernelFormFORM_DESCRIPTOR, recording.CallStat, []int{unix.SYS_FSTAT}},
	{kernelFormFORM_DESCRIPTOR, recording.CallList, []int{unix.SYS_GETDENTS64}},
	{kernelFormFORM_SPLICE, recording.CallCopyFrom, []int{unix.SYS_SPLICE, unix.SYS_COPY_FILE_RANGE}},
	{kernelFormFORM_SENDFILE, recording.CallCopyFrom, []int{unix.SYS_SENDFILE}},
	{kernelFormFORM_PATH_AT, recording.CallOpen, []int{unix.SYS_OPENAT, unix.SYS_OPENAT2, unix.SYS_MKDIRAT}},
	{kernelFormFORM_PATH_AT, recording.CallStat, []int{unix.SYS_STATX, unix.SYS_FACCESSAT, unix.SYS_FACCESSAT2}},
	{kernelFormFORM_PATH_AT, recording.CallRename, []int{unix.SYS_RENAMEAT2}},
	{kernelFormFORM_PATH_AT, recording.CallUnlink, []int{unix.SYS_UNLINKAT}},
	{kernelFormFORM_WAIT, 0, []int{unix.SYS_FLOCK, unix.SYS_FCNTL, unix.SYS_FALLOCATE, unix.SYS_FTRUNCATE, unix.SYS_SYNC_FILE_RANGE, unix.SYS_CONNECT}},
	{kernelFormFORM_POLL, 0, []int{unix.SYS_PPOLL, unix.SYS_PSELECT6, unix.SYS_EPOLL_PWAIT, unix.SYS_EPOLL_PWAIT2}},
	{kernelFormFORM_COLLECT, 0, []int{unix.SYS_IO_SUBMIT, unix.SYS_IO_GETEVENTS, unix.SYS_IO_PGETEVENTS, unix.SYS_IO_URING_ENTER}},
}

// callHooks has each exit before its entry. They are attached only while calls are traced.
var callHooks = []string{kernelProgOnCallExit, kernelProgOnCallEntry, kernelProgOnDirectRequest, kernelProgOnFileFault, kernelProgOnWriteback}

// configureCalls tells the programs of this architecture's system calls, and drops those whose tracepoints the kernel lacks.
func configureCalls(spec *ebpf.CollectionSpec, kernel *btf.Spec) error {
	for _, name := range callHooks {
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
		spec.Variables[kernelVarCallRules].Set(rules),
		spec.Variables[kernelVarOpenDirect].Set(uint32(unix.O_DIRECT)),
		spec.Variables[kernelVarPageBytes].Set(uint32(os.Getpagesize())),
	)
}
