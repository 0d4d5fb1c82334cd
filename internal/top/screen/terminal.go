//go:build linux

package screen

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"time"

	"github.com/gdamore/tcell/v2"
	"golang.org/x/sys/unix"

	"lull/internal/text/plain"
	"lull/internal/text/units"
	"lull/internal/top"
)

// Run takes over the terminal and shows a monitor until the user quits, ctx is done or the monitor ends.
// It restores the terminal in each case, and after a panic.
func Run(ctx context.Context, monitor *top.Monitor, color bool) error {
	screen, err := tcell.NewScreen()
	if err == nil {
		err = screen.Init()
	}
	if err != nil {
		return fmt.Errorf("cannot use the terminal %q (--count prints plain text): %w", os.Getenv("TERM"), err)
	}
	t := &terminal{Screen: screen, monitor: monitor, color: color, snapshots: make(chan *top.Snapshot, 1), continued: make(chan os.Signal, 1)}
	for glyph, ascii := range map[rune]string{'█': "#", '▓': "+", '▒': "=", '·': ".", '…': "~", 'µ': "u"} {
		screen.RegisterRuneFallback(glyph, ascii)
	}
	ctx, stop := context.WithCancel(ctx)
	restored := make(chan struct{})
	go func() {
		defer close(restored)
		defer stop()
		defer screen.Fini()
		t.serve(ctx)
	}()
	defer func() {
		stop()
		<-restored
	}()
	return monitor.Run(ctx, func(snapshot *top.Snapshot) error {
		// A terminal that is stuck must not hold the recording up.
		select {
		case <-t.snapshots:
		default:
		}
		t.snapshots <- snapshot
		return nil
	})
}

type terminal struct {
	tcell.Screen
	model
	monitor   *top.Monitor
	color     bool
	snapshots chan *top.Snapshot
	continued chan os.Signal
}

func (t *terminal) serve(ctx context.Context) {
	events := make(chan tcell.Event)
	go t.ChannelEvents(events, ctx.Done())
	stops := make(chan os.Signal, 1)
	signal.Notify(stops, unix.SIGTSTP)
	defer signal.Stop(stops)
	signal.Notify(t.continued, unix.SIGCONT)
	defer signal.Stop(t.continued)
	for goesOn := true; goesOn; {
		t.draw()
		select {
		case <-stops:
			goesOn = t.giveBack(stopSelf)
		case <-t.continued:
			// SIGSTOP cannot be caught, and the shell has since set the terminal up for itself.
			goesOn = t.giveBack(func() {})
		case snapshot := <-t.snapshots:
			t.take(snapshot)
		case event, open := <-events:
			goesOn = open && t.handle(event)
		}
	}
}

// giveBack restores the terminal, and takes it over again once meanwhile has returned.
func (t *terminal) giveBack(meanwhile func()) (goesOn bool) {
	signal.Stop(t.continued)
	defer signal.Notify(t.continued, unix.SIGCONT)
	if t.Suspend() != nil {
		return true
	}
	meanwhile()
	return t.Resume() == nil
}

func (t *terminal) handle(event tcell.Event) (goesOn bool) {
	switch event := event.(type) {
	case *tcell.EventError:
		return false // the terminal has gone
	case *tcell.EventResize:
		t.Sync()
	case *tcell.EventKey:
		switch t.press(nameOf(event)) {
		case quit:
			return false
		case save:
			t.message = t.save()
		case suspend:
			return t.giveBack(stopGroup)
		}
		t.monitor.Steer(t.byProcess, t.steps)
	}
	return true
}

func nameOf(event *tcell.EventKey) string {
	switch event.Key() {
	case tcell.KeyRune:
		return string(event.Rune())
	case tcell.KeyCtrlC:
		return "Ctrl+C"
	case tcell.KeyCtrlZ:
		return "Ctrl+Z"
	case tcell.KeyBackspace2:
		return "Backspace"
	}
	return tcell.KeyNames[event.Key()]
}

func (t *terminal) save() (outcome string) {
	name := time.Now().Format("top-20060102-150405.lull")
	length, err := t.monitor.Save(name)
	if err != nil {
		return "Not saved: " + err.Error()
	}
	return fmt.Sprintf("Saved the last %s to %s", units.Seconds(length.Seconds()), name)
}

func (t *terminal) style(of tone) tcell.Style {
	style := tcell.StyleDefault.Bold(of == strong).Dim(of == faint).Reverse(of == chosen)
	if colour, has := map[tone]tcell.Color{running: tcell.ColorOlive, ready: tcell.ColorPurple, held: tcell.ColorTeal}[of]; has && t.color {
		return style.Foreground(colour)
	}
	return style
}

func (t *terminal) draw() {
	t.width, t.height = t.Size()
	t.Clear()
	for y, l := range t.view() {
		x := 0
		for _, p := range l {
			t.PutStrStyled(x, y, p.text, t.style(p.tone))
			x += plain.Width(p.text)
		}
	}
	t.Show()
}
