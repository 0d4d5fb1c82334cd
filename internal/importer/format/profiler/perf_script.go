// Package profiler reads the tools that split time, or a count, by function or stack.
package profiler

import (
	"regexp"
	"slices"
	"strings"

	"lull/internal/fact"
	"lull/internal/importer/paste"
	"lull/internal/importer/result"
	"lull/internal/importer/scan"
	"lull/recording"
)

// PerfScript reads the output of `perf script` as a stream. Each event is a profile of its own.
type PerfScript struct {
	events map[string]*result.Profile
	stack  []recording.FrameID
	// mixed is set once the input has shown a line that is not perf's.
	mixed bool
}

func (s *PerfScript) Read(in *paste.Lines, doc *result.Document) bool {
	header, ok := parsePerfHeader(in.Text)
	var leaf recording.Frame
	if !ok {
		if header, leaf, ok = s.bareHeader(in); !ok {
			return false
		}
	} else if !header.stamped && s.events == nil {
		if _, ok := parsePerfFrame(in.Peek()); !ok {
			return false // prose such as "Test 2 results:"
		}
	}
	p := s.profile(header, doc)
	if p == nil {
		return false
	}
	if s.stack = s.stack[:0]; leaf.Function != "" {
		s.stack = append(s.stack, p.Frame(leaf))
	}
	for len(s.stack) <= result.MaxStackDepth {
		next := in.Peek()
		if next == "" {
			break
		}
		if next[0] != '\t' {
			if _, ok := parsePerfHeader(next); ok {
				break
			}
		}
		if frame, ok := parsePerfFrame(next); ok {
			s.stack = append(s.stack, p.Frame(frame))
		} else if len(s.stack) == 0 || !isSourceLine(next) {
			break
		}
		in.Next()
	}
	if len(s.stack) == 0 {
		frame, ok := parsePerfFrame(header.rest)
		if !ok {
			frame = recording.Frame{Function: recording.UnknownFunction}
		}
		s.stack = append(s.stack, p.Frame(frame))
		p.Note("Some samples have no call chain; record with `perf record -g` to classify them by their whole stack.")
	}
	if scan.IsBlank(in.Peek()) {
		in.Next()
	}
	if p.Unit == "samples" || p.Unit == fact.CountsEvents && header.period == 0 {
		header.period = 1
	}
	p.Add(header.process, s.stack, header.period, 0)
	return true
}

// bareHeader reads the start of a sample whose fields, chosen with -F, include
// no time and no event. It may even be the first frame. Too much else looks
// like that, so it counts only in an input that holds nothing else.
func (s *PerfScript) bareHeader(in *paste.Lines) (header perfHeader, leaf recording.Frame, ok bool) {
	if s.mixed || strings.HasPrefix(in.Text, "#") || len(s.events) > 0 && s.events[""] == nil {
		return header, leaf, false
	}
	if leaf, ok = parsePerfFrame(in.Text); ok && isBareFrame(in.Text) {
		return header, leaf, true
	}
	next := in.Peek()
	if _, ok = parsePerfFrame(next); !ok || !isBareFrame(next) || len(in.Text) > maxProcessName {
		s.mixed = true
		return header, recording.Frame{}, false
	}
	header.process = strings.TrimSpace(perfIDs.ReplaceAllString(in.Text, ""))
	return header, recording.Frame{}, true
}

// isBareFrame reports whether a line has perf's own layout: a tab, and an address in 16 columns.
func isBareFrame(line string) bool {
	return len(line) > 18 && line[0] == '\t' && line[17] == ' ' && isHex(scan.TrimIndent(line[1:17]))
}

var perfIDs = regexp.MustCompile(`(?:\s+(?:[\d/-]+|\[\d+\]))+\s*$`)

// isSourceLine matches what `-F +srcline` prints beneath a frame.
func isSourceLine(line string) bool {
	return strings.HasPrefix(line, "  ") && strings.ContainsAny(line, ":[")
}

// profile returns the profile of a sample's event; nil for a record that is no sample.
func (s *PerfScript) profile(header perfHeader, doc *result.Document) *result.Profile {
	if p := s.events[header.event]; p != nil {
		return p
	}
	if strings.HasPrefix(header.event, "PERF_RECORD_") || strings.HasPrefix(scan.TrimIndent(header.rest), "PERF_RECORD_") {
		return nil
	}
	event := strings.Clone(header.event)
	p := doc.NewProfile("perf script", event)
	weighEvent(p, event, header.period > 0)
	if s.events == nil {
		s.events = map[string]*result.Profile{}
	}
	s.events[event] = p
	return p
}

// Finish puts the events that follow time ahead of the others.
func (s *PerfScript) Finish(doc *result.Document) {
	rank := func(p *result.Profile) int {
		if s.events[p.Label] == p && !strings.Contains(p.Label, "clock") && !strings.Contains(p.Label, "cycles") {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(doc.Profiles, func(a, b *result.Profile) int { return rank(a) - rank(b) })
}
