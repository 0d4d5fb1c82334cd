//go:build linux

package main

import (
	"cmp"
	"math"
	"os"
	"slices"
	"strconv"
	"time"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/recording"
)

// leastRoot is the share from which a root is compared.
const leastRoot = 0.02

// An answer is what one recording says of a workload.
type answer struct {
	// shares and margins are by root, and leave out the hooks' own time, which differs with the budget.
	shares, margins map[string]float64
	// perCount is Lull's rate over that of the workload's own counter, whose unit may be another.
	perCount float64
}

// accuracy holds recordings at the default budget against exact ones made in turn with them. count reads the workload's counter.
func (b *bench) accuracy(title string, workload int, count func() float64) error {
	var answers [4]answer
	for i := range answers {
		var err error
		if answers[i], err = b.answer(workload, []string{"3%", "100%"}[i%2], count); err != nil {
			return err
		}
	}
	difference := percent(title+": largest difference in a root's share", "5%")
	drift, _, _ := compareShares(answers[1], answers[3], answers[3])
	b.results.add(difference, "one exact run against the other", drift)
	for _, estimate := range []answer{answers[0], answers[2]} {
		largest, held, compared := compareShares(estimate, answers[1], answers[3])
		b.results.add(difference, "lull attach", largest)
		b.results.add(percent(title+": error of the rate", "3%"), "lull attach", math.Abs(2*estimate.perCount/(answers[1].perCount+answers[3].perCount)-1))
		b.held, b.intervals = b.held+held, b.intervals+compared
	}
	return nil
}

// compareShares returns the largest difference from the mean of two exact answers, and how many intervals hold that mean, of how many.
// A recording that stayed below its budget states no intervals. In any other, a root without one counts as missed.
func compareShares(estimate, first, second answer) (largest float64, held, compared int) {
	exact := map[string]float64{}
	for _, a := range []answer{estimate, first, second} {
		for key := range a.shares {
			exact[key] = (first.shares[key] + second.shares[key]) / 2
		}
	}
	for key, share := range exact {
		if max(share, estimate.shares[key]) < leastRoot {
			continue
		}
		off := math.Abs(estimate.shares[key] - share)
		if largest = max(largest, off); len(estimate.margins) == 0 {
			continue
		}
		if compared++; off <= estimate.margins[key] {
			held++
		}
	}
	return largest, held, compared
}

func (b *bench) answer(workload int, budget string, count func() float64) (answer, error) {
	os.Remove(b.output())
	recorder := b.command("taskset", "-c", "1", b.lull, "attach", "--pid", strconv.Itoa(workload), "--duration", "10s", "--budget", budget, "-o", b.output())
	ended := make(chan error)
	go func() { ended <- recorder.Run() }()
	var readings []reading
	for running := true; running; {
		select {
		case err := <-ended:
			if running = false; err != nil {
				return answer{}, err
			}
		case <-time.After(100 * time.Millisecond):
		}
		readings = append(readings, reading{time.Now(), count()})
	}
	recorded, err := recording.ReadFile(b.output())
	if err != nil {
		return answer{}, err
	}
	report, err := analyze.Explain(recorded, analyze.Options{})
	if err != nil {
		return answer{}, err
	}
	run := recorded.Runs[0]
	first, last := readingFrom(readings, run.Started), readingFrom(readings, run.Started.Add(run.End()))
	a := sharesOf(report.Roots)
	a.perCount = report.Throughput / ((last.count - first.count) / last.at.Sub(first.at).Seconds())
	return a, nil
}

type reading struct {
	at    time.Time
	count float64
}

// readingFrom returns the first reading from some time on, or else the last.
func readingFrom(readings []reading, from time.Time) reading {
	at, _ := slices.BinarySearchFunc(readings, from, func(r reading, t time.Time) int { return r.at.Compare(t) })
	return readings[min(at, len(readings)-1)]
}

func sharesOf(roots []analyze.Root) answer {
	a, whole := answer{shares: map[string]float64{}, margins: map[string]float64{}}, 0.0
	roots = slices.DeleteFunc(roots, func(root analyze.Root) bool { return root.Cause == cause.Profiler })
	for _, root := range roots {
		whole += root.Share
	}
	for _, root := range roots {
		key := cmp.Or(root.Key, string(root.Cause))
		if a.shares[key] += root.Share / whole; root.Interval != nil {
			a.margins[key] += (root.Interval.High - root.Share) / whole
		}
	}
	return a
}
