//go:build linux

package ebpf

import (
	"golang.org/x/sys/unix"

	"lull/recording"
)

var ownCallGroups = []callGroup{
	{kernelFormFORM_PATH_AT, recording.CallStat, []int{unix.SYS_FSTATAT}},
	{kernelFormFORM_PATH_AT, recording.CallRename, []int{unix.SYS_RENAMEAT}},
}
