package profiler_test

import (
	"testing"

	"lull/internal/importer/importertest"
)

const hungTask = `[  240.100000] INFO: task my db:900 blocked for more than 122 seconds.
[  240.100001] my db           D    0   900      1 0x00000000
[  240.100002] Call Trace:
[  240.100003]  [<ffffffff81000010>] ? pipe_read+0x1/0x20
[  240.100004]  [<ffffffff81000020>] schedule+0x2/0x30
[  240.100005]  [<ffffffff81000030>] xlog_wait_on_iclog+0x3/0x40 [xfs]
[  240.100006] RIP: 0033:0x7f0000001000
`

const procStack = `[<0>] folio_wait_bit+0x10/0x20
[<0>] filemap_read+0x10/0x20
[<0>] entry_SYSCALL_64_after_hwframe+0x1/0x2
`

var taskDumpExamples = []importertest.Example{
	{
		Name: "hung task", Input: hungTask,
		Want: []string{"1 blocked tasks: schedule=1"}, Note: "more than 122 s",
	},
	{
		Name: "two from proc", Input: procStack + procStack,
		Want: []string{"2 blocked tasks: schedule=2"},
	},
	{
		Name: "idle tasks are skipped", Input: "task:sshd state:S stack:0 pid:5\n schedule+0x1/0x2\n do_select+0x1/0x2\n" + hungTask,
		Want: []string{"1 blocked tasks: schedule=1"},
	},
	{
		Name: "32-bit Arm", Input: "[<c0700010>] (__schedule) from [<c0700020>] (io_schedule+0x4/0x8)\n[<c0700020>] (io_schedule) from [<c0700030>] (bit_wait_io+0x4/0x8)\n",
		Want: []string{"1 blocked tasks: __schedule=1"},
	},
	{
		Name: "beside a measurement", Input: importertest.PlainCopy + hungTask,
		Want: []string{"[dd] dd: 400000 B/s", "[blocked tasks] 1 blocked tasks: schedule=1"},
	},
	{Name: "a warning", Input: `Call Trace:
 dump_stack+0x1/0x2
 ext4_write+0x1/0x2
`, Failure: "not that of a blocked task"},
}

func TestTaskDump(t *testing.T) { importertest.CheckExamples(t, taskDumpExamples) }
func FuzzTaskDump(f *testing.F) { importertest.Fuzz(f, taskDumpExamples) }

func TestTaskDumpDropsStaleFrames(t *testing.T) {
	run := importertest.MustRead(t, hungTask).Recording().Runs[0]
	importertest.Equal(t, []string{"my db: schedule* xlog_wait_on_iclog* 1ms"}, importertest.Stacks(run))
}
