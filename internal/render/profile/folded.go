package profile

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"lull/analyze"
	"lull/internal/text/plain"
)

// Folded writes a line for each stack: cause;tasks of the chain;outermost;...;leaf nanoseconds.
func Folded(w io.Writer, report *analyze.Report, options Options) error {
	return writeFolded(w, options, samples(report, 1))
}

// FoldedDiff writes the base's time, at the new side's work, and then the new
// side's on each line, summed over the phases. flamegraph.pl draws that as a differential graph.
func FoldedDiff(w io.Writer, diff *analyze.Diff, options Options) error {
	var base, next []sample
	for _, phase := range phasesOf(diff) {
		base, next = append(base, samples(phase.Base, BaseScale(phase))...), append(next, samples(phase.New, 1)...)
	}
	return writeFolded(w, options, base, next)
}

func writeFolded(w io.Writer, options Options, sides ...[]sample) error {
	totals := map[string][]int64{}
	for side, all := range sides {
		for _, s := range all {
			if !options.holds(s.Cause) || s.nanos == 0 {
				continue
			}
			stack := foldedStack(s.StackTime)
			if totals[stack] == nil {
				totals[stack] = make([]int64, len(sides))
			}
			totals[stack][side] += s.nanos
		}
	}
	out := bufio.NewWriter(w)
	for _, stack := range slices.Sorted(maps.Keys(totals)) {
		fmt.Fprint(out, stack)
		for _, nanos := range totals[stack] {
			fmt.Fprint(out, " ", nanos)
		}
		fmt.Fprintln(out)
	}
	return out.Flush()
}

func foldedStack(stack *analyze.StackTime) string {
	names := []string{string(stack.Cause)}
	tasks, frames := pathOf(stack)
	for _, task := range tasks {
		names = append(names, foldedName(task))
	}
	for _, frame := range slices.Backward(frames) {
		name := foldedName(frame.Function)
		if frame.Kernel {
			name += "_[k]"
		}
		names = append(names, name)
	}
	return strings.Join(names, ";")
}

// foldedName keeps a name from reading as two frames or, if it ends in a number, as a count.
func foldedName(name string) string {
	name = strings.ReplaceAll(plain.Text(name), ";", ":")
	if stem := strings.TrimRight(name, "0123456789."); strings.HasSuffix(stem, " ") {
		return stem[:len(stem)-1] + "_" + name[len(stem):]
	}
	return name
}
