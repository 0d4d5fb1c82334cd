//go:build linux

package tiertest

import (
	"os"
	"os/exec"
	"slices"
	"time"

	"lull/recording"
)

// Family adopts a shell and its child in the middle of their waits, which must
// have stacks. What the two write afterwards must count, and nothing from before.
func (s Session) Family() {
	command := exec.Command("sh", "-c", "head -c 999 /dev/zero >/dev/null; (echo; read line; head -c 12345 /dev/zero >/dev/null; true); true")
	in, _ := command.StdinPipe()
	out, _ := command.StdoutPipe()
	if err := command.Start(); err != nil {
		s.t.Fatal(err)
	}
	if _, err := out.Read(make([]byte, 1)); err != nil {
		s.t.Fatal(err)
	}
	waiting := func(function string) bool { return s.Total("sh", recording.Blocked, function).Duration > 0 }
	for tries := 0; tries < 2 || !waiting("pipe_read") || !waiting("do_wait"); tries++ {
		if tries == 100 {
			s.t.Error("the waits that began before the run have no stacks")
			break
		}
		const noSuchProcess = 1 << 23
		if err := s.Adopt([]int{command.Process.Pid, noSuchProcess, os.Getpid()}); err != nil {
			s.t.Fatal(err)
		}
		time.Sleep(sliceLength)
		s.Next()
	}
	if names := s.Names(); !slices.Equal(names, []string{"sh", "sh"}) {
		s.t.Errorf("followed %q", names)
	}
	in.Close()
	s.Finish(command)
	// The byte of the echo can be read before it is counted.
	if got := s.Written(""); got != 12345 && got != 12345+1 {
		s.t.Errorf("%d bytes were written, want 12345", got)
	}
}
