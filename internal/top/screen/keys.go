//go:build linux

package screen

import (
	"math"
	"unicode/utf8"
)

const help = `A row is a process, unit or container over the last three seconds.
LOST is the share of that time in which it had work and was kept from it.
Under it is its largest root: who spent the time, and on what.

  █ cpu    running
  ▓ ready  waiting for a CPU
  ▒ held   by a disk, a limit, a lock, or a program that works for it
  ·        waiting for work, or asleep

  ↑ ↓  j k    choose a row, or scroll
  Enter       open the row; Tab turns its pages, and Esc goes back
  s           sort by time lost, throughput, CPU or name
  /           filter by name, process id, cgroup or root; Esc clears it
  g           split units, containers and servers into processes, or join them
  p  Space    pause the screen, while the recording goes on
  b           mark what is shown as the baseline
  d           open the row's diff against the baseline
  [ ]  { }    with --at, go one window or ten back or on
  w           save the last five minutes as a recording
  q  Ctrl-C   quit`

// A request is what a key asks of the world outside the model.
type request uint8

const (
	nothing request = iota
	quit
	save
	suspend
)

// press takes a character, or the name of another key.
func (m *model) press(key string) request {
	m.message, m.steps = "", 0
	switch {
	case key == "Ctrl+C":
		return quit
	case key == "Ctrl+Z":
		return suspend
	case m.typing:
		m.edit(key)
	case key == "q":
		return quit
	case m.helps:
		m.helps = false
	case key == "w":
		return save
	default:
		m.command(key)
	}
	return nothing
}

func (m *model) edit(key string) {
	switch _, size := utf8.DecodeLastRuneInString(m.filter); {
	case key == "Enter":
		m.typing = false
	case key == "Esc":
		m.typing, m.filter = false, ""
	case key == "Backspace":
		m.filter = m.filter[:len(m.filter)-size]
	case utf8.RuneCountInString(key) == 1:
		m.filter += key
	}
}

func (m *model) command(key string) {
	const far = math.MaxInt16
	steps := map[string]int{"Up": -1, "k": -1, "Down": 1, "j": 1, "PgUp": -m.bodyHeight(), "PgDn": m.bodyHeight(), "Home": -far, "End": far}
	switch key {
	case "?", "h":
		m.helps = true
	case "[", "]", "{", "}":
		if m.steps = map[string]int{"[": -1, "]": 1, "{": -10, "}": 10}[key]; m.snapshot != nil && m.snapshot.From.IsZero() {
			m.message = "To go back in time, start lull top with --at."
		} else {
			m.paused = false // or the step would not be shown
		}
	case "p", " ":
		m.paused = !m.paused
		m.take(m.newest)
	case "s":
		m.order = (m.order + 1) % len(orders)
	case "/":
		m.typing, m.opened = true, nil
	case "g":
		m.byProcess = !m.byProcess
		m.message = map[bool]string{true: "Each process gets a row.", false: "Each unit and container gets a row."}[m.byProcess]
	case "b":
		if m.baseline = m.snapshot; m.baseline != nil {
			m.message = "The baseline is " + m.baseline.Time.Format("15:04:05") + ". Press d for a row's diff against it."
		}
	case "Enter":
		m.open(rootsPage)
	case "d":
		m.open(diffPage)
	case "Tab", "Right":
		m.open(m.turned(1))
	case "Backtab", "Left":
		m.open(m.turned(pages - 1))
	case "Esc", "Backspace":
		if m.opened == nil {
			m.filter = ""
		}
		m.opened = nil
	default:
		m.move(steps[key])
	}
}

func (m *model) turned(by page) page {
	if m.opened == nil {
		return rootsPage
	}
	return (m.page + by) % pages
}

func (m *model) open(p page) {
	if rows := m.rows(); m.opened == nil && len(rows) > 0 {
		m.opened, m.gone = &rows[m.cursor(rows)], false
		m.selected = m.opened.Key
	}
	m.page, m.scroll = p, 0
}

func (m *model) move(steps int) {
	if rows := m.rows(); m.opened != nil {
		m.scroll += steps
	} else if len(rows) > 0 && steps != 0 {
		m.selected = rows[min(max(0, m.cursor(rows)+steps), len(rows)-1)].Key
	}
}
