//go:build linux

package collector

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"lull/internal/text/units"
	"lull/recording"
)

// These keep a workload from growing the recording without bound.
const (
	maxPhases  = 1000
	maxFigures = 64 // latencies, and facts, of one phase
	maxUnits   = 16
	maxLatency = 365 * 24 * time.Hour
)

// apply takes lines from the workload, and reports whether a boundary awaits a cut.
func (p *phases) apply(marks batch) (boundary bool) {
	written := marks.written.Sub(p.builder.Run.Started)
	if marks.isSync() {
		p.synced(written)
	}
	for _, line := range marks.lines {
		if err := p.mark(line, written); err != nil {
			if p.ignored++; p.ignored == 1 {
				p.firstIgnored = fmt.Sprintf("%.40q (%v)", line, err)
			}
		}
	}
	return p.placed < len(p.boundaries)
}

func (p *phases) mark(line string, written time.Duration) error {
	if len(line) > maxLine {
		return fmt.Errorf("a line may have %d bytes", maxLine)
	}
	verb, rest, _ := strings.Cut(strings.ToValidUTF8(line, "\uFFFD"), " ")
	rest = strings.TrimSpace(rest)
	switch verb {
	case "phase":
		if rest == "" {
			return errors.New("a phase needs a name")
		}
		return p.begin(rest, written)
	case "end":
		if !p.open {
			return errors.New("no phase is open")
		}
		p.end(written)
		return nil
	case "work":
		work, err := units.ParseWork(rest)
		if err != nil {
			return errors.New("expected an amount such as 16GiB or 5000ops")
		}
		return p.declare(work)
	case "latency", "fact", "unmeasured":
		if p.latest() == nil {
			return errors.New("there is no phase that it could describe")
		}
		return describe(p.latest(), verb, rest)
	}
	return errors.New("no such mark")
}

func describe(phase *recording.Phase, verb, rest string) error {
	if verb == "unmeasured" {
		if rest == "" {
			return errors.New("expected a reason")
		}
		phase.Unmeasured = rest
		return nil
	}
	words := strings.Fields(rest)
	if len(words) != 2 {
		return errors.New("expected two values")
	}
	value, err := strconv.ParseFloat(words[1], 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return errors.New("expected a number at the end")
	}
	if verb == "fact" {
		return setFact(phase, words[0], value)
	}
	percent, err := strconv.ParseFloat(words[0], 64)
	if err != nil || !(percent >= 0 && percent <= 100) || value < 0 || value > maxLatency.Seconds() {
		return errors.New("expected a percentile from 0 to 100, and seconds")
	}
	return setLatency(phase, recording.Percentile{Percent: percent, Value: time.Duration(math.Round(value * float64(time.Second)))})
}

func setFact(phase *recording.Phase, name string, value float64) error {
	if _, known := phase.Facts[name]; !known && len(phase.Facts) == maxFigures {
		return fmt.Errorf("a phase may have %d facts", maxFigures)
	}
	if phase.Facts == nil {
		phase.Facts = map[string]float64{}
	}
	phase.Facts[name] = value
	return nil
}

func setLatency(phase *recording.Phase, point recording.Percentile) error {
	at := slices.IndexFunc(phase.Latency, func(other recording.Percentile) bool { return other.Percent >= point.Percent })
	switch {
	case at >= 0 && phase.Latency[at].Percent == point.Percent:
		phase.Latency[at] = point
	case len(phase.Latency) == maxFigures:
		return fmt.Errorf("a phase may have %d percentiles", maxFigures)
	case at < 0:
		phase.Latency = append(phase.Latency, point)
	default:
		phase.Latency = slices.Insert(phase.Latency, at, point)
	}
	return nil
}
