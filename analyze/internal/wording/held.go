package wording

import (
	"fmt"

	"lull/analyze/internal/measure"
	"lull/internal/text/units"
)

// held tells of the stuck requests and the listen queue of a server's last run, in a tier that counts no requests.
func held(s *measure.Side) (lines []string) {
	if s.Held == nil {
		return nil
	}
	h := s.Held[len(s.Held)-1]
	if h.All > 0 {
		line := "At least " + noReply(int(h.All), "request", h.Oldest)
		switch h.Unread {
		case 0:
			line += " Long polls look so too."
		case h.All:
			line += " The server has read none."
		default:
			line += " The server has not read " + units.Number(h.Unread) + " of them."
		}
		lines = append(lines, line)
	}
	if l := h.Overflow; l.Process != 0 {
		state := "is full, so clients cannot connect"
		if l.Drops > 0 {
			state = "overflowed, and dropped " + counted(int(l.Drops), "attempt") + " to connect"
		}
		lines = append(lines, fmt.Sprintf("The listen queue of %s, with a backlog of %s, %s.", s.Run.Object(l.Server).Name, units.Number(float64(l.Limit)), state))
	}
	return lines
}
