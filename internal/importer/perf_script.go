package importer

import (
	"slices"
	"strings"
	"time"

	"lull/recording"
)

// perfScript reads the output of `perf script` as a stream. Each event is a profile of its own.
type perfScript struct {
	events map[string]*profile
	stack  []recording.FrameID
}

func (s *perfScript) read(in *lines, doc *document) (bool, error) {
	header, ok := parsePerfHeader(in.text)
	if !ok {
		return false, nil
	}
	if !header.stamped && s.events == nil {
		if _, ok := parsePerfFrame(in.peek()); !ok {
			return false, nil // prose such as "Test 2 results:"
		}
	}
	p := s.profile(header, doc)
	if p == nil {
		return false, nil
	}
	s.stack = s.stack[:0]
	for len(s.stack) <= maxStackDepth {
		next := in.peek()
		if next == "" {
			break
		}
		if next[0] != '\t' {
			if _, ok := parsePerfHeader(next); ok {
				break
			}
		}
		if frame, ok := parsePerfFrame(next); ok {
			s.stack = append(s.stack, p.frame(frame))
		} else if len(s.stack) == 0 || !isSourceLine(next) {
			break
		}
		in.next()
	}
	if len(s.stack) == 0 {
		frame, ok := parsePerfFrame(header.rest)
		if !ok {
			frame = recording.Frame{Function: recording.UnknownFunction}
		}
		s.stack = append(s.stack, p.frame(frame))
		p.note("Some samples have no call chain; record with `perf record -g` to classify them by their whole stack.")
	}
	if isBlank(in.peek()) {
		in.next()
	}
	if p.unit == "samples" {
		header.period = 1
	}
	return true, p.add(header.process, s.stack, header.period, 0)
}

// isSourceLine matches what `-F +srcline` prints beneath a frame.
func isSourceLine(line string) bool {
	return strings.HasPrefix(line, "  ") && strings.ContainsAny(line, ":[")
}

// profile returns the profile of a sample's event; nil for a record that is no sample.
func (s *perfScript) profile(header perfHeader, doc *document) *profile {
	if p := s.events[header.event]; p != nil {
		return p
	}
	if strings.HasPrefix(header.event, "PERF_RECORD_") || strings.HasPrefix(trimIndent(header.rest), "PERF_RECORD_") {
		return nil
	}
	event := strings.Clone(header.event)
	p := doc.newProfile("perf script", event)
	p.set("event", event)
	clock := strings.Contains(event, "cpu-clock") || strings.Contains(event, "task-clock")
	offCPU := strings.Contains(event, "offcpu-time") || strings.Contains(event, "sched_stat_")
	cycles := strings.Contains(event, "cycles")
	switch {
	case header.period == 0:
		p.weighNominally("samples", "sample", nominalPeriod)
	case clock || offCPU:
		p.weighIn("nanoseconds")
	case cycles:
		p.weighNominally("cycles", "cycle", time.Nanosecond)
	default:
		p.weighNominally("events", "event", time.Microsecond)
	}
	if clock || cycles {
		p.note("perf sampled the CPU only, so the time that threads spent waiting is missing.")
	} else if !offCPU && event != "" {
		p.note("The event " + event + " does not measure time: the profile shows where it happened, not where the time went.")
	}
	if s.events == nil {
		s.events = map[string]*profile{}
	}
	s.events[event] = p
	return p
}

// finish puts the events that follow time ahead of the others.
func (s *perfScript) finish(doc *document) error {
	rank := func(p *profile) int {
		if s.events[p.label] == p && !strings.Contains(p.label, "clock") && !strings.Contains(p.label, "cycles") {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(doc.profiles, func(a, b *profile) int { return rank(a) - rank(b) })
	return nil
}
