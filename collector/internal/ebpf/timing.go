//go:build linux

package ebpf

import (
	"errors"

	"lull/bpf"
	"lull/recording"
)

// timing holds what bpf/timing.h has gathered in the present slice.
type timing struct {
	attached bool
	// sendRate is the sends a second on the busiest CPU, when the hooks last counted them.
	sendRate float64
	totals   []recording.RequestTotal
}

// steerTiming attaches the hooks that time requests for a slice that will be made of a window, if there is a server and they are cheap enough.
func (s *source) steerTiming() error {
	t, odds := &s.timing, uint32(0)
	if s.windows.plan.Window != 0 && len(s.requests.serving) > 0 {
		odds = s.windows.TimingOdds(t.sendRate)
	}
	was := t.attached
	if t.attached = odds > 0; !t.attached {
		return s.hooks.Detach(bpf.TimingHooks...)
	}
	var err error
	if drawn := s.hooks.Variables[bpf.KernelVarDrawn]; !was {
		err = drawn.Set(make([]byte, drawn.Size())) // their replies may have gone unseen
	}
	return errors.Join(err, s.hooks.Variables[bpf.KernelVarTimingOdds].Set(odds), s.hooks.Attach(bpf.TimingHooks...))
}
