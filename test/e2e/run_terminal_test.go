//go:build linux

package e2e

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"lull/test/lab"
	"lull/test/lab/need"
)

// A terminal is a pseudo-terminal with a shell script in its foreground, where $LULL is the binary.
type terminal struct {
	*process
	keyboard *os.File
	screen   string // a file that gets all output
}

func onTerminal(t *testing.T, script string) *terminal {
	t.Helper()
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		need.Missing(t, err.Error())
	}
	t.Cleanup(func() { master.Close() })
	_ = unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0) // else the open below fails
	number, _ := unix.IoctlGetInt(int(master.Fd()), unix.TIOCGPTN)
	slave, err := os.OpenFile(fmt.Sprintf("/dev/pts/%d", number), os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer slave.Close()
	screen, err := os.Create(newOutput(t))
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		defer screen.Close()
		_, _ = io.Copy(screen, master) // it ends with EIO
	}()
	cmd := exec.Command(need.Program(t, "bash"), "-c", script)
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "LULL="+lab.Binary(t), "TERM=xterm", "NO_COLOR=")
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = slave, slave, slave, &syscall.SysProcAttr{Setctty: true}
	return &terminal{start(t, cmd), master, screen.Name()}
}

// shows waits for text, and returns all that has been shown.
func (s *terminal) shows(text string) string {
	s.t.Helper()
	await(s.t, fmt.Sprintf("%q on the terminal", text), func() bool { return strings.Contains(contentOf(s.screen), text) })
	return contentOf(s.screen)
}

func (s *terminal) press(keys string) {
	s.t.Helper()
	if _, err := s.keyboard.WriteString(keys); err != nil {
		s.t.Fatal(err)
	}
}

const ctrlC = "\x03"

func TestCommandHasTheTerminal(t *testing.T) {
	screen := onTerminal(t, `$LULL run --tier proc -q sh -c '[ -t 0 -a -t 1 -a -t 2 ] && read -r word </dev/tty && echo "got $word"'`)
	screen.press("typed\n")
	screen.shows("got typed")
	screen.wait().want(0)
}

func TestCtrlCEndsTheCommandAndTheShellsLoop(t *testing.T) {
	// timeout leaves the terminal's process group.
	for _, wrapper := range []string{"", "timeout 600"} {
		screen := onTerminal(t, `for i in 1 2; do $LULL run --tier proc `+wrapper+` sh -c 'echo started; exec sleep 600'; exit 9; done`)
		screen.shows("started")
		screen.press(ctrlC)
		screen.shows("lull.lull")
		screen.wait().want(130)
		if status := *readRuns(t, screen.Dir+"/lull.lull")[0].ExitStatus; status != 130 {
			t.Errorf("%q: the recording has status %d", wrapper, status)
		}
	}
}

func TestCtrlCArrivesOnce(t *testing.T) {
	screen := onTerminal(t, `$LULL run --tier proc -q sh -c '
		trap "echo caught; n=\$((n+1))" INT; echo started; read -r line; sleep 0.3; echo "$n in all"'; true`)
	screen.shows("started")
	await(t, "the command to read", func() bool { return recordedTime(screen.Dir+"/lull.lull") > 0 })
	screen.press(ctrlC)
	screen.shows("caught")
	screen.press("\n")
	if shown := screen.shows(" in all"); !strings.Contains(shown, "1 in all") {
		t.Errorf("shown: %q", shown)
	}
}

func TestReportHasColourOnATerminalUnlessItIsOff(t *testing.T) {
	for setting, want := range map[string]bool{"NO_COLOR=": true, "NO_COLOR=1": false} {
		shown := onTerminal(t, setting+" $LULL run --tier proc sleep 0.1").shows("Recorded to")
		if strings.Contains(shown, "\x1b[") != want {
			t.Errorf("%s: %q", setting, shown)
		}
	}
}

func TestProgressLine(t *testing.T) {
	const record = `$LULL run --tier proc sh -c `
	idle := onTerminal(t, record+`'echo "phase nap$(printf "\033")" >&$LULL_FD; read -r line'; echo over`)
	chatty := onTerminal(t, record+`'for i in $(seq 30); do echo line; sleep 0.1; done'; echo over`)
	piped := onTerminal(t, record+`'sleep 2.5' 2>&1 | cat; echo over`)

	idle.shows(`lull: nap\x1b `)
	idle.press("\n")
	if shown := idle.shows("over"); !strings.Contains(shown, "G\x1b8") {
		t.Errorf("the line was not erased: %q", shown)
	}
	if shown := chatty.shows("over"); strings.Contains(shown, "\x1b7") {
		t.Errorf("it was drawn among the command's output: %q", shown)
	}
	if shown := piped.shows("over"); strings.Contains(shown, "\x1b") {
		t.Errorf("a pipe got escapes: %q", shown)
	}
}
