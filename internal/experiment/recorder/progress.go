//go:build linux

package recorder

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"lull/internal/text/plain"
	"lull/internal/text/units"
	"lull/recording"
)

const (
	// progressAfter is how long the workload must have left the terminal alone.
	progressAfter = 2 * time.Second
	progressEvery = time.Second
)

// progress shows a live line at the right of the cursor's row and puts the
// cursor back, so that the workload's own output and prompts stay as they are.
// It keeps off a terminal that is being written to, where each line would scroll away with a copy.
type progress struct {
	terminal *os.File // nil if there is nowhere to show it
	chatter  chatter
	// quietSince is when the terminal was last written to by another.
	quietSince time.Duration
	// since is when the last line was made, and read and written the bytes moved since then.
	since         time.Duration
	read, written uint64
	// width is that of the line on the screen; 0 if there is none.
	width int
}

func newProgress(out io.Writer) *progress {
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		return &progress{terminal: file, chatter: listenTo(file)}
	}
	return &progress{}
}

func (p *progress) update(title string, run *recording.Run, slice *recording.Slice) {
	if p.terminal == nil {
		return
	}
	for _, activity := range slice.Activity {
		p.read += max(activity.ReadBytes, activity.DiskRead)
		p.written += max(activity.WriteBytes, activity.DiskWritten)
	}
	if p.chatter.heard() {
		p.erase()
		p.quietSince = slice.End
	}
	if slice.End < p.quietSince+progressAfter || slice.End < p.since+progressEvery {
		return
	}
	if n := len(run.Phases); n > 0 && run.Phases[n-1].End == slice.End {
		title += " " + run.Phases[n-1].Name
	}
	seconds := (slice.End - p.since).Seconds()
	p.draw(fmt.Sprintf("%s %v, read %s, written %s", plain.Shorten(plain.Text(title), 32), slice.End.Truncate(time.Second),
		units.Rate(float64(p.read)/seconds, recording.UnitBytes), units.Rate(float64(p.written)/seconds, recording.UnitBytes)))
	p.since, p.read, p.written = slice.End, 0, 0
}

func (p *progress) erase() {
	if p.width > 0 {
		p.draw("")
	}
}

// clear removes the line and starts afresh.
func (p *progress) clear() {
	p.erase()
	*p = progress{terminal: p.terminal, chatter: p.chatter}
}

func (p *progress) close() {
	if p.terminal != nil {
		p.chatter.close()
	}
}

func (p *progress) draw(line string) {
	fd := int(p.terminal.Fd())
	// A terminal that is not echoing lines is in use by an editor, a pager or a password prompt.
	const cooked = unix.ICANON | unix.ECHO
	modes, err := unix.IoctlGetTermios(fd, unix.TCGETS)
	if err != nil || modes.Lflag&cooked != cooked {
		return
	}
	if group, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP); err == nil && group != unix.Getpgrp() {
		return
	}
	columns, _, err := term.GetSize(fd)
	if err != nil || columns < 3 {
		columns = 80
	}
	line = plain.Shorten(line, columns-1)
	width := plain.Width(line)
	// Save the cursor, erase the old line, write the new one, and restore the cursor.
	fmt.Fprintf(p.terminal, "\x1b7\x1b[%dG\x1b[K\x1b[%dG%s\x1b8", max(1, columns-max(width, p.width)), columns-width, line)
	p.width = width
	p.chatter.heard() // that was its own
}
