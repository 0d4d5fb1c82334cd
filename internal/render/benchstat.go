package render

import (
	"fmt"
	"strings"
	"unicode"

	"lull/analyze"
	"lull/internal/text/plain"
	"lull/recording"
)

// benchmarkLines writes a line for each repeat of each phase. Every figure is
// for a unit of work, so that runs of fixed time compare too.
func benchmarkLines(report *analyze.Report) string {
	var out strings.Builder
	for _, phase := range report.Phases {
		out.WriteString(benchmarkLines(phase))
	}
	if len(report.Phases) > 0 {
		return out.String()
	}
	name := "BenchmarkLull"
	if report.Name != "" {
		name += "/phase=" + benchmarkWord(report.Name)
	}
	throughputs := report.Throughputs
	if len(throughputs) == 0 {
		throughputs = []float64{report.Throughput}
	}
	for _, throughput := range throughputs {
		switch report.Work.Unit {
		case recording.UnitBytes:
			fmt.Fprintf(&out, "%s 1 %.6g MB/s", name, throughput/1e6)
			if throughput > 0 {
				fmt.Fprintf(&out, " %.6g sec/GB", 1e9/throughput)
			}
		default:
			fmt.Fprintf(&out, "%s 1 %.6g %s/s", name, throughput, benchmarkWord(report.Work.Unit))
			if throughput > 0 {
				fmt.Fprintf(&out, " %.1f ns/op", 1e9/throughput)
			}
		}
		out.WriteString("\n")
	}
	return out.String()
}

// benchmarkSides writes both sides for "benchstat -col side".
func benchmarkSides(diff *analyze.Diff) string {
	phases := diff.Phases
	if len(phases) == 0 {
		phases = []*analyze.Diff{diff}
	}
	base, next := "side: base\n", "\nside: new\n"
	for _, phase := range phases {
		before, after := *phase.Base, *phase.New
		// The sides may be two different phases, which benchstat would not pair.
		before.Name, after.Name, before.Phases, after.Phases = phase.Name, phase.Name, nil, nil
		base, next = base+benchmarkLines(&before), next+benchmarkLines(&after)
	}
	return base + next
}

// benchmarkWord replaces what would end a name, or read as a part of one or as a CPU count.
func benchmarkWord(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '/' || r == '-' {
			return '_'
		}
		return r
	}, plain.Text(text))
}
