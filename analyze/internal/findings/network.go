package findings

import (
	"fmt"

	"lull/analyze/cause"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/path"
	"lull/analyze/internal/roots"
	"lull/analyze/internal/threshold"
	"lull/internal/text/units"
)

// beyondTheMachine says what to do about the roots that end at a listen queue, on the network or at another machine.
func beyondTheMachine(s, _ *measure.Side) (all []Finding) {
	for _, r := range s.Roots {
		if r.Seconds < threshold.Clear*s.Wall || len(r.Links) == 0 {
			continue
		}
		last := r.Links[len(r.Links)-1]
		call, _ := roots.Most(r, r.Servers)
		f := Finding{Subject: string(call.Server.Name), Causes: []cause.Cause{cause.Network}, Root: r.Key, Aside: true, Figures: []Figure{{"share", r.Seconds / s.Wall, inRatio}}}
		switch program := s.Program(last.Task); {
		case r.Beyond == path.BeyondOverflow && program.Drops > 0:
			f.ID, f.Subject, f.Text = "listen-overflow", last.Name, fmt.Sprintf("The listen queue of %s dropped %s connections.", last.Name, units.Number(program.Drops))
			f.Actions = inProgram(fmt.Sprintf("Have %s listen with a backlog above %d. net.core.somaxconn caps it.", last.Name, program.Backlog), "A burst then waits in the queue.")
		case r.Beyond == path.BeyondLoss:
			f.ID, f.Text = "packet-loss", "Packets of "+last.Name+" are lost."
			f.Actions = toMeasure("Find the hop that drops them (mtr, and ip -s link at both ends).")
		case r.Beyond == path.BeyondPeer && f.Subject != "":
			f.ID, f.Text = "remote-server", "The time is spent at "+f.Subject+", which was not recorded."
			f.Actions = toMeasure("Record the server at " + f.Subject + " on its own machine.")
		default:
			continue
		}
		all = append(all, f)
	}
	return all
}
