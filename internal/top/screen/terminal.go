//go:build linux

package screen

import (
	"context"
	"fmt"
	"os"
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
	t := &terminal{Screen: screen, monitor: monitor, color: color, snapshots: make(chan *top.Snapshot, 1)}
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
		case t.snapshots <- snapshot:
		default:
		}
		return nil
	})
}

type terminal struct {
	tcell.Screen
	model
	monitor   *top.Monitor
	color     bool
	snapshots chan *top.Snapshot
}

func (t *terminal) serve(ctx context.Context) {
	events := make(chan tcell.Event)
	go t.ChannelEvents(events, ctx.Done())
	for {
		t.draw()
		select {
		case snapshot := <-t.snapshots:
			t.take(snapshot)
		case event, open := <-events:
			if !open || !t.handle(event) {
				return
			}
		}
	}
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
			if t.Suspend() == nil {
				_ = unix.Kill(0, unix.SIGTSTP) // as the terminal would have
				return t.Resume() == nil
			}
		}
		t.monitor.ByProcess.Store(t.byProcess)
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
