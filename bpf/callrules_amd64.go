//go:build linux

package bpf

import (
	"golang.org/x/sys/unix"

	"lull/recording"
)

var ownCallGroups = []callGroup{
	{KernelFormFORM_PATH, recording.CallOpen, []int{unix.SYS_OPEN, unix.SYS_CREAT, unix.SYS_MKDIR}},
	{KernelFormFORM_PATH, recording.CallStat, []int{unix.SYS_STAT, unix.SYS_LSTAT, unix.SYS_ACCESS}},
	{KernelFormFORM_PATH_AT, recording.CallStat, []int{unix.SYS_NEWFSTATAT}},
	{KernelFormFORM_PATH, recording.CallRename, []int{unix.SYS_RENAME}},
	{KernelFormFORM_PATH_AT, recording.CallRename, []int{unix.SYS_RENAMEAT}},
	{KernelFormFORM_PATH, recording.CallUnlink, []int{unix.SYS_UNLINK, unix.SYS_RMDIR}},
	{KernelFormFORM_POLL, 0, []int{unix.SYS_POLL, unix.SYS_SELECT, unix.SYS_EPOLL_WAIT}},
}
