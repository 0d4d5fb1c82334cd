package workload_test

import (
	"testing"

	"lull/analyze/cause"
	"lull/analyze/workload"
	"lull/recording"
)

func TestACopyCountsOnceFromCacheOrDisk(t *testing.T) {
	for name, a := range map[string]recording.Activity{
		"cached": {ReadBytes: 100, WriteBytes: 100, DiskWritten: 100},
		"cold":   {ReadBytes: 100, WriteBytes: 100, DiskRead: 100, DiskWritten: 100},
		"mapped": {ReadBytes: 1, DiskRead: 100},
	} {
		if got := workload.BytesMoved(a); got != 100 {
			t.Errorf("%s: got %d bytes", name, got)
		}
	}
}

func TestImposed(t *testing.T) {
	for _, c := range []struct {
		cause    cause.Cause
		function string
		want     bool
	}{
		{cause.Network, "rpc_wait_bit_killable", true}, {cause.Network, "tcp_recvmsg", false},
		{cause.Lock, "rwsem_down_write_slowpath", true}, {cause.Lock, "futex_wait", false}, {cause.Lock, "do_semtimedop", false},
		{cause.Read, "io_schedule", true}, {cause.Pipe, "pipe_read", false},
	} {
		if got := workload.Imposed(c.cause, []recording.Frame{{Function: c.function, Kernel: true}}); got != c.want {
			t.Errorf("%s in %s: got %v", c.cause, c.function, got)
		}
	}
}
