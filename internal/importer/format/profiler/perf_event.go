package profiler

import (
	"regexp"
	"strings"
	"time"

	"lull/internal/fact"
	"lull/internal/importer/result"
)

// tracepoint matches "block:block_rq_issue", and not an event's modifiers, as in "cycles:ppp".
var tracepoint = regexp.MustCompile(`^\w+:\w*[^\WukhpPGHISDWe]\w*$`)

// weighEvent says what a perf event measures. Counted says that the weights are its counts, and not samples.
func weighEvent(p *result.Profile, event string, counted bool) {
	p.Set("event", event)
	clock := strings.Contains(event, "cpu-clock") || strings.Contains(event, "task-clock")
	offCPU := strings.Contains(event, "offcpu-time") || strings.Contains(event, "sched_stat_")
	p.Waits = offCPU || strings.Contains(event, "sched_switch") || strings.HasPrefix(event, "context-switches")
	cycles := strings.Contains(event, "cycles")
	switch {
	case !counted && tracepoint.MatchString(event):
		p.WeighNominally(fact.CountsEvents, "event", result.NominalPeriod)
	case !counted:
		p.WeighNominally("samples", "sample", result.NominalPeriod)
	case clock || offCPU:
		p.WeighIn("nanoseconds")
	case cycles:
		p.WeighNominally("cycles", "cycle", time.Nanosecond)
	default:
		p.WeighNominally(fact.CountsEvents, "event", time.Microsecond)
	}
	if clock || cycles {
		p.Note("perf sampled the CPU only, so the time that threads spent waiting is missing.")
	} else if !offCPU && event != "" {
		p.Note("The event " + event + " does not measure time: the profile shows where it happened, not where the time went.")
	}
}
