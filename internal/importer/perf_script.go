package importer

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"lull/recording"
)

// perfScript reads the output of `perf script` as a stream. Each event is a profile of its own.
type perfScript struct {
	events map[string]*profile
	stack  []recording.FrameID
	// mixed is set once the input has shown a line that is not perf's.
	mixed bool
}

func (s *perfScript) read(in *lines, doc *document) (bool, error) {
	header, ok := parsePerfHeader(in.text)
	var leaf recording.Frame
	if !ok {
		if header, leaf, ok = s.bareHeader(in); !ok {
			return false, nil
		}
	} else if !header.stamped && s.events == nil {
		if _, ok := parsePerfFrame(in.peek()); !ok {
			return false, nil // prose such as "Test 2 results:"
		}
	}
	p := s.profile(header, doc)
	if p == nil {
		return false, nil
	}
	if s.stack = s.stack[:0]; leaf.Function != "" {
		s.stack = append(s.stack, p.frame(leaf))
	}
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

// bareHeader reads the start of a sample whose fields, chosen with -F, include
// no time and no event. It may even be the first frame. Too much else looks
// like that, so it counts only in an input that holds nothing else.
func (s *perfScript) bareHeader(in *lines) (header perfHeader, leaf recording.Frame, ok bool) {
	if s.mixed || strings.HasPrefix(in.text, "#") || len(s.events) > 0 && s.events[""] == nil {
		return header, leaf, false
	}
	if leaf, ok = parsePerfFrame(in.text); ok && isBareFrame(in.text) {
		return header, leaf, true
	}
	next := in.peek()
	if _, ok = parsePerfFrame(next); !ok || !isBareFrame(next) || len(in.text) > maxProcessName {
		s.mixed = true
		return header, recording.Frame{}, false
	}
	header.process = strings.TrimSpace(perfIDs.ReplaceAllString(in.text, ""))
	return header, recording.Frame{}, true
}

// isBareFrame reports whether a line has perf's own layout: a tab, and an address in 16 columns.
func isBareFrame(line string) bool {
	return len(line) > 18 && line[0] == '\t' && line[17] == ' ' && isHex(trimIndent(line[1:17]))
}

var perfIDs = regexp.MustCompile(`(?:\s+(?:[\d/-]+|\[\d+\]))+\s*$`)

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
	p.waits = offCPU || strings.Contains(event, "sched_switch") || strings.HasPrefix(event, "context-switches")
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
