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
	// sendRate is the sends a second on the busiest CPU, as the hooks have lately counted them.
	sendRate float64
	totals   []recording.RequestTotal
}

// observe takes the rate of a stretch. It falls slowly, since one window may have seen a lull or a crowded CPU.
func (t *timing) observe(sendRate float64) {
	const kept = 0.85
	t.sendRate = max(sendRate, kept*t.sendRate)
}

// steerTiming has the hooks that time requests attached while slices are made of windows, if there is a server and they are cheap enough.
// Call it only in a gap. They share tracepoints with the window's hooks, and to detach the earlier of two waits for an RCU grace
// period, which would hold the window open for several times its length.
func (s *source) steerTiming() error {
	t, odds := &s.timing, uint32(0)
	if s.windows.plan.Window != 0 && len(s.requests.serving) > 0 {
		odds = s.windows.TimingOdds(t.sendRate)
	}
	was := t.attached
	if t.attached = odds > 0; !t.attached {
		if s.windows.plan.Window != 0 {
			t.totals = nil // they are of the window alone
		}
		return s.hooks.Detach(bpf.TimingHooks...)
	}
	var err error
	if drawn := s.hooks.Variables[bpf.KernelVarDrawn]; !was {
		err = drawn.Set(make([]byte, drawn.Size())) // their replies may have gone unseen
	}
	return errors.Join(err, s.hooks.Variables[bpf.KernelVarTimingOdds].Set(odds), s.hooks.Attach(bpf.TimingHooks...))
}
