//go:build linux

package symbols

import (
	"slices"
	"testing"

	"lull/recording"
)

func TestParseSleeping(t *testing.T) {
	for text, want := range map[string][]recording.Frame{
		"[<0>] xlog_wait+0x4c/0x90 [xfs]\n[<0>] 0xffffffffc0a01234\n[<0>] do_fsync+0x39/0x70\n": {
			{Function: "xlog_wait", Module: "xfs", Kernel: true}, {Function: "do_fsync", Kernel: true},
		},
		"pipe_read": {{Function: "pipe_read", Kernel: true}},
		"0":         nil,
		"[<0>] \n":  nil,
	} {
		if got := parseSleeping(text); !slices.Equal(got, want) {
			t.Errorf("%q gave %v, want %v", text, got, want)
		}
	}
}
