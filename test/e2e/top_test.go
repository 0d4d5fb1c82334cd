//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/hinshun/vt10x"
	"golang.org/x/sys/unix"

	"lull/analyze"
	"lull/test/lab"
	"lull/test/lab/need"
)

// A display is a terminal that is read as its user sees it.
type display struct {
	*terminal
	emulator vt10x.Terminal
	played   int
}

// onDisplay runs a script on 80 by 24.
func onDisplay(t *testing.T, script string) *display {
	return &display{terminal: onTerminal(t, "export LC_ALL=C.UTF-8; stty cols 80 rows 24\n"+script), emulator: vt10x.New(vt10x.WithSize(80, 24))}
}

func (d *display) text() string {
	played, _ := d.emulator.Write([]byte(contentOf(d.screen)[d.played:]))
	d.played += played
	return d.emulator.String()
}

// displays waits for a pattern, in which a space also stands for the end of a line, and returns the screen.
func (d *display) displays(pattern string) (screen string) {
	d.t.Helper()
	defer func() {
		if d.t.Failed() {
			d.t.Log("\n" + screen)
		}
	}()
	wanted := regexp.MustCompile("(?s)" + strings.ReplaceAll(pattern, " ", `\s+`))
	await(d.t, pattern, func() bool {
		screen = d.text()
		return wanted.MatchString(screen)
	})
	return screen
}

func (d *display) resize(columns, rows int) {
	d.text()
	d.emulator.Resize(columns, rows)
	if err := unix.IoctlSetWinsize(int(d.keyboard.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(columns), Row: uint16(rows)}); err != nil {
		d.t.Fatal(err)
	}
}

// restored waits for the script's end, which must have compared the terminal's modes.
func (d *display) restored(status int) {
	d.t.Helper()
	d.displays(fmt.Sprintf("status %d, modes as before", status))
	if d.emulator.Mode()&vt10x.ModeAltScreen != 0 || !d.emulator.CursorVisible() {
		d.t.Error("the terminal is left on the alternate screen, or without its cursor")
	}
}

// topScript runs lull top, whose process id it leaves in the file pid.
func topScript(arguments string) string {
	return `before=$(stty -g); sh -c 'echo $$ >pid; exec "$LULL" top ` + arguments + `'; echo -n "status $?, "; [ "$before" = "$(stty -g)" ] && echo modes as before`
}

// throttledReader reads at 2 MB/s for two minutes. It runs in the group that it returns.
func throttledReader(t *testing.T) (pid int, group *lab.Group) {
	disk := lab.SizedDisk(t, "", 256*lab.MiB)
	group = lab.Cgroup(t, "io").LimitIO(disk.Number, "rbps", 2e6)
	return lab.Neighbour(t, "sh", group.Inside(lab.Named(t, "reader", "dd"), "if="+disk.Device, "of=/dev/null", "bs=64k", "iflag=direct")...), group
}

func TestTopOnATerminal(t *testing.T) {
	need.Calm(t)
	lab.Binary(t)
	reader, _ := throttledReader(t)
	lab.Neighbour(t, "server", "dd", "if=/dev/zero", "of="+lab.Disk(t, "ext4").Mount+"/wal", "bs=512", "oflag=dsync")
	idlers := lab.Neighbour(t, "sh", "sh", "-c", `for i in $(seq 200); do "$0" 600 & done; wait`, lab.Named(t, "idler", "sleep"))
	await(t, "the idle processes", func() bool {
		return len(strings.Fields(contentOf(fmt.Sprintf("/proc/%d/task/%[1]d/children", idlers)))) == 200
	})
	d := onDisplay(t, topScript(""))
	d.displays("THROUGHPUT.*q quit")
	d.press("p")
	first := d.displays("paused")
	t.Log("\n" + first)
	var faults []string
	for _, pattern := range []string{fmt.Sprintf(`reader +%d .*\n +held by a cgroup's I/O limit`, reader), `server +\d+ .*\n +.*journal commits`} {
		if !regexp.MustCompile(pattern).MatchString(first) {
			faults = append(faults, "lacks "+pattern)
		}
	}
	// Where all queue for a CPU, that is the server's true root.
	if faults != nil && regexp.MustCompile(`Pressure +cpu ([4-9]\d|100)%`).MatchString(first) {
		need.Noisy(t, fmt.Sprintf("the CPUs are contended, and the first screen %q", faults))
	} else if faults != nil {
		t.Fatalf("the first screen %q", faults)
	}
	if strings.Contains(first, "idler") {
		t.Error("an idle process has a row")
	}
	if !colours.MatchString(contentOf(d.screen)) {
		t.Error("there is no colour")
	}

	d.press("b/Reader \r")
	if screen := d.displays("paused, /Reader"); strings.Contains(screen, "server") {
		t.Errorf("the filter lets others through:\n%s", screen)
	}
	d.resize(120, 40)
	d.displays(`NAME\s{45,}PID`)
	d.press("\r")
	d.displays(`reader \(\d+\).*Raise`)
	d.press("\t\t")
	d.displays(`I/O limit \w+ < .*read`)
	d.press("pd")
	d.displays("Throughput")
	d.press("w")
	saved := regexp.MustCompile(`top-\S+`).FindString(d.displays(`Saved the last .* to top-\S+lull`))
	if report := lull(t, "report", filepath.Join(d.Dir, saved)).want(0); !strings.Contains(report.stdout, "the whole machine") {
		t.Errorf("the saved recording says:\n%s", report.stdout)
	}
	d.press("q")
	d.restored(0)
}

var colours = regexp.MustCompile(`\x1b\[(\d+;)*[39][0-8][;m]`)

func TestTopRestoresTheTerminal(t *testing.T) {
	t.Run("after a signal, and without colour", func(t *testing.T) {
		t.Parallel()
		spinner := lab.Neighbour(t, "spinner", "sh", "-c", "while :; do :; done")
		d := onDisplay(t, "export NO_COLOR=1\n"+topScript(fmt.Sprint("--tier proc --pid ", spinner)))
		d.displays("spinner")
		if found := colours.FindString(contentOf(d.screen)); found != "" {
			t.Errorf("the colour %q is used", found)
		}
		pid, _ := strconv.Atoi(strings.TrimSpace(contentOf(filepath.Join(d.Dir, "pid"))))
		if pid <= 0 || syscall.Kill(pid, syscall.SIGTERM) != nil {
			t.Fatalf("cannot end process %d", pid)
		}
		d.restored(0)
	})
	t.Run("after an error", func(t *testing.T) {
		t.Parallel()
		d := onDisplay(t, topScript("--cgroup /no/such/group"))
		d.restored(2)
		d.displays("there is no cgroup")
	})
}

func TestTopGivesTheTerminalBackWhileItIsStopped(t *testing.T) {
	const ctrlZ = "\x1a"
	for name, signal := range map[string]syscall.Signal{"Ctrl-Z": 0, "TSTP": syscall.SIGTSTP, "STOP": syscall.SIGSTOP} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// The script stands in for a shell, which resets the terminal's modes at its prompt.
			d := onDisplay(t, `set -m; before=$(stty -g); modes() { [ "$before" = "$(stty -g)" ] && echo modes as before; }
				sh -c 'echo $$ >pid; exec "$LULL" top --tier proc'; echo -n "status $?, "; modes
				stty "$before"; echo -e '\e[2J\e[Hprompt'; read -r; fg >/dev/null; echo -n "status $?, "; modes`)
			d.displays("q quit")
			if signal == 0 {
				d.press(ctrlZ)
			} else if pid, _ := strconv.Atoi(strings.TrimSpace(contentOf(filepath.Join(d.Dir, "pid")))); pid <= 0 || syscall.Kill(pid, signal) != nil {
				t.Fatalf("cannot stop process %d", pid)
			}
			d.displays("prompt")
			if signal != syscall.SIGSTOP {
				if d.shows("status 148, modes as before"); d.emulator.Mode()&vt10x.ModeAltScreen != 0 || !d.emulator.CursorVisible() {
					t.Error("the shell is left on the alternate screen, or without its cursor")
				}
			}
			d.press("\n")
			d.displays("THROUGHPUT.*q quit")
			d.press("q")
			d.restored(0)
		})
	}
	t.Run("with no shell to continue it", func(t *testing.T) {
		t.Parallel()
		d := onDisplay(t, topScript("--tier proc"))
		d.displays("q quit")
		d.press(ctrlZ)
		await(t, "the screen to be taken again", func() bool { return strings.Count(contentOf(d.screen), "\x1b[?1049h") == 2 })
		d.press("q")
		d.restored(0)
	})
}

type topRow struct {
	Name, Cgroup, Unit string
	PID                int
	Lost               float64
	Roots              []analyze.Root
}

// topRows returns the rows of each refresh.
func topRows(t *testing.T, output string) (refreshes [][]topRow) {
	t.Helper()
	for line := range strings.Lines(output) {
		var refresh struct{ Rows []topRow }
		if err := json.Unmarshal([]byte(line), &refresh); err != nil || refresh.Rows == nil {
			t.Fatalf("%v: %s", err, line)
		}
		refreshes = append(refreshes, refresh.Rows)
	}
	return refreshes
}

func TestTopWithoutRoot(t *testing.T) {
	reader, group := throttledReader(t)
	const nobody = 65534
	binary := filepath.Join(lab.Dir(t), "lull")
	lab.Run(t, "cp", lab.Binary(t), binary)
	cmd := lullCommand(t, "top", "--json", "--count", "2", "--cgroup", group.Path)
	cmd.Path, cmd.Dir, cmd.SysProcAttr = binary, os.TempDir(), &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	output := start(t, cmd).wait().want(0).stdout
	refreshes := topRows(t, output)
	if len(refreshes) != 2 || !slices.ContainsFunc(refreshes[1], func(row topRow) bool { return row.PID == reader && row.Name == "reader" && row.Lost > 0.5 }) {
		t.Errorf("want two refreshes, and the reader losing time:\n%s", output)
	}
}
