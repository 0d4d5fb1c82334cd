//go:build linux

package bpf

import (
	"golang.org/x/sys/unix"

	"lull/recording"
)

var ownCallGroups = []callGroup{
	{KernelFormFORM_PATH_AT, recording.CallStat, []int{unix.SYS_FSTATAT}},
	{KernelFormFORM_PATH_AT, recording.CallRename, []int{unix.SYS_RENAMEAT}},
}
