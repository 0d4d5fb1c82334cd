package findings

import (
	"lull/analyze/cause"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/path"
	"lull/analyze/internal/roots"
	"lull/analyze/internal/threshold"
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
			f.ID, f.Subject, f.Says = "listen-overflow", last.Name, say("listen-overflow", "drops", program.Drops)
			f.Actions = inProgram("longer-backlog", "backlog", program.Backlog)
		case r.Beyond == path.BeyondLoss:
			f.ID, f.Says, f.Actions = "packet-loss", say("packet-loss", "task", last.Name), toMeasure("find-the-hop")
		case r.Beyond == path.BeyondPeer && f.Subject != "":
			f.ID, f.Actions = "remote-server", toMeasure("record-the-server")
		default:
			continue
		}
		all = append(all, f)
	}
	return all
}
