package redact

import (
	"fmt"
	"strings"
	"testing"

	"lull/recording"
)

func TestNoSymbolOfTheUsersIsLeft(t *testing.T) {
	unmarked := func(names string) (frames []recording.Frame) {
		for _, name := range strings.Fields(names) {
			frames = append(frames, recording.Frame{Function: name})
		}
		return frames
	}
	for _, test := range []struct {
		tier   recording.Tier
		frames []recording.Frame
		want   string
	}{
		{recording.TierEBPF, []recording.Frame{
			{Function: "vfs_read", Kernel: true}, {Function: "read", Module: "/lib/libc.so.6"}, {Function: "secret", Module: "/opt/libc-secret.so.1"},
			{Function: "syscall.Read", Module: "/opt/app"}, {Function: "os.Map[secret.T]", Module: "/opt/app", File: "/src/secret.go", Line: 7},
			{Function: recording.UnknownFunction, Module: "/opt/secret"}, {Function: "JS:*secret /src/a.js:1", Module: "[jit]"},
		}, "vfs_read@ read@libc.so.6 [function1]@[module1].so syscall.Read@app [function2]@app [unknown]@[module2] [function3]@[jit] "},
		{recording.TierImported, unmarked("memcpy ext4_write do_syscall_64 secret memcpy2 cpu.fs"), "memcpy@ ext4_write@ do_syscall_64@ [function1]@ [function2]@ cpu.fs@ "},
		{recording.TierImported, unmarked("secret cluster_read"), "[function1]@ [function2]@ "},
		{recording.TierImported, unmarked("mips_idle"), "mips_idle@ "},
		{recording.TierImported, unmarked("secret"), "[function1]@ "},
	} {
		b := recording.NewBuilder(recording.Info{Tier: test.tier})
		b.Thread(recording.Thread{Process: "app"})
		var stack []recording.FrameID
		for _, frame := range test.frames {
			stack = append(stack, b.Frame(frame))
		}
		b.Stack(stack)
		Recordings(Narrowing{}, &recording.Recording{Runs: []*recording.Run{b.Run}})
		var got string
		for _, frame := range b.Run.Frames {
			got += frame.Function + "@" + frame.Module + " "
		}
		if left := fmt.Sprint(b.Run.Frames); got != test.want || strings.Contains(left, "secret") || strings.Contains(left, " 7 ") {
			t.Errorf("got %s\nwant %s\nin %s", got, test.want, left)
		}
	}
}
