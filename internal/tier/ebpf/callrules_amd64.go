//go:build linux

package ebpf

import (
	"golang.org/x/sys/unix"

	"lull/recording"
)

var ownCallGroups = []callGroup{
	{kernelFormFORM_PATH, recording.CallOpen, []int{unix.SYS_OPEN, unix.SYS_CREAT, unix.SYS_MKDIR}},
	{kernelFormFORM_PATH, recording.CallStat, []int{unix.SYS_STAT, unix.SYS_LSTAT, unix.SYS_ACCESS}},
	{kernelFormFORM_PATH_AT, recording.CallStat, []int{unix.SYS_NEWFSTATAT}},
	{kernelFormFORM_PATH, recording.CallRename, []int{unix.SYS_RENAME}},
	{kernelFormFORM_PATH_AT, recording.CallRename, []int{unix.SYS_RENAMEAT}},
	{kernelFormFORM_PATH, recording.CallUnlink, []int{unix.SYS_UNLINK, unix.SYS_RMDIR}},
	{kernelFormFORM_POLL, 0, []int{unix.SYS_POLL, unix.SYS_SELECT, unix.SYS_EPOLL_WAIT}},
}
