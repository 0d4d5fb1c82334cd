package analyze

import (
	"maps"
	"slices"

	"lull/recording"
)

// The sources of a Work, best first.
const (
	sourceDeclared = "declared"
	sourceSyscalls = "syscalls"
	sourceDevice   = "device"
	sourceRun      = "run"

	unitRuns = "runs"
)

const (
	// startUpBytes is more than an interpreter reads to start. Fewer bytes are
	// work only if they are written, come from a disk or go on throughout.
	startUpBytes = 4 << 20
	leastBytes   = 64 << 10
)

// countWork counts a live stretch's work in every way, and finds the way that suits it.
func (r *repeat) countWork() {
	asked, device := r.askedBytes(), r.activity.diskRead+r.activity.diskWritten
	r.works = map[string]Work{
		sourceSyscalls: {asked, recording.UnitBytes, sourceSyscalls},
		sourceDevice:   {device, recording.UnitBytes, sourceDevice},
	}
	if declared := r.declaredWork(); declared != nil && declared.Amount > 0 {
		r.works[sourceDeclared] = Work{declared.Amount, declared.Unit, sourceDeclared}
	}
	const fewSlices = 3
	throughout := r.last-r.first > fewSlices && r.movingTime > r.book.Wall*3/4
	significant := asked >= startUpBytes || asked >= leastBytes &&
		(throughout || r.activity.written > asked/2 || r.activity.diskRead > asked/2 && r.countedWait > r.uncountedWait)
	// A walk through a tree fetches bytes too, but they are its cost and not its work.
	const mostOtherWait = 50
	uncounted := r.uncountedWait > max(r.countedWait, r.otherWait/mostOtherWait) || r.countedWait+r.otherWait == 0 && !significant
	switch {
	case device >= startUpBytes && device > 2*asked && uncounted:
		r.preferred = sourceDevice
	case significant:
		r.preferred = sourceSyscalls
	default:
		r.preferred = sourceRun
	}
}

func (r *repeat) declaredWork() *recording.Work {
	switch {
	case r.clipped:
	case r.phase != nil:
		return r.phase.Work
	case r.run.Work != nil:
		return r.run.Work
	}
	// Work that was declared in one piece, at the end, says nothing of a window.
	var found *recording.Work
	for id, series := range r.run.Series {
		if series.Name != recording.DeclaredWork || r.counts[series] == 0 {
			continue
		}
		if found != nil || !declaredInPieces(r.stretch, recording.SeriesID(id)) {
			return nil
		}
		found = &recording.Work{Amount: r.counts[series], Unit: series.Of}
	}
	return found
}

// declaredInPieces reports whether several slices of a stretch hold some of a series.
func declaredInPieces(s stretch, id recording.SeriesID) bool {
	const enough = 3
	pieces := 0
	for _, slice := range s.run.Slices[s.first:s.last] {
		if slices.ContainsFunc(slice.Counts, func(c recording.Count) bool { return c.Series == id }) {
			pieces++
		}
	}
	return pieces >= enough
}

// askedBytes counts what the program asked to move. A copy counts once, and so
// does what passes from one process of a pipeline to the next.
func (r *repeat) askedBytes() float64 {
	var sum, most, piped float64
	for _, id := range slices.Sorted(maps.Keys(r.processes)) {
		p := r.processes[id]
		sum, most = sum+p.moved(), max(most, p.moved())
		for _, partner := range p.partners {
			if a, b := p.pipeline(), partner.pipeline(); a != b {
				a.joined = b
				sum -= p.match(partner)
			}
		}
		if p.piped > r.book.Wall/10 {
			piped += p.moved()
		}
	}
	if r.largestStage, r.unmatched = most, piped > sum/10; r.unmatched {
		return most // the stages cannot be matched up without wakers
	}
	return max(sum, most)
}

// match returns the most that can have passed between two processes. No byte is matched
// twice, or a parent that hears a word from each of many children would cancel all their work.
func (p *processBytes) match(other *processBytes) float64 {
	passed := min(p.moved(), other.moved(), p.read+p.written-p.matched, other.read+other.written-other.matched)
	p.matched += passed
	other.matched += passed
	return passed
}

func (p *processBytes) pipeline() *processBytes {
	for p.joined != nil {
		if p.joined.joined != nil {
			p.joined = p.joined.joined
		}
		p = p.joined
	}
	return p
}

// chooseWork gives the sides the best measure of work that suits all their repeats.
func chooseWork(sides ...*side) {
	var repeats []*repeat
	for _, s := range sides {
		repeats = append(repeats, s.repeats...)
	}
	// A brief run may show too few waits to be known as a pipeline, and must still be counted as the others are.
	if slices.ContainsFunc(repeats, func(r *repeat) bool { return r.unmatched }) {
		for _, r := range repeats {
			if r.largestStage > 0 {
				r.works[sourceSyscalls] = Work{r.largestStage, recording.UnitBytes, sourceSyscalls}
			}
		}
	}
	source := sourceRun
	for _, candidate := range []string{sourceDeclared, sourceSyscalls, sourceDevice} {
		if suits(candidate, repeats) {
			source = candidate
			break
		}
	}
	for _, s := range sides {
		s.work = Work{Unit: repeats[0].works[source].Unit, Source: source}
		for _, r := range s.repeats {
			r.work = r.works[source].Amount
			s.work.Amount += r.work
		}
		s.work.Amount /= float64(len(s.repeats))
	}
}

func suits(source string, repeats []*repeat) bool {
	at := slices.IndexFunc(repeats, func(r *repeat) bool { return r.preferred == source || source == sourceDeclared })
	if at < 0 {
		return false
	}
	model := repeats[at].works[source]
	return !slices.ContainsFunc(repeats, func(r *repeat) bool {
		work := r.works[source]
		switch {
		case work.Amount <= 0 || work.Unit != model.Unit:
			return true
		case source == sourceDeclared || r.preferred == source:
			return false
		case r.preferred == sourceRun:
			// Too little to stand alone, unless it is the same job.
			return !alike(work.Amount, model.Amount, 2)
		}
		return !alike(work.Amount, r.works[r.preferred].Amount, 2)
	})
}

// alike reports whether neither of two amounts is more than factor times the other.
func alike(a, b, factor float64) bool { return a <= b*factor && b <= a*factor }

// workBySlice spreads a repeat's work over its slices, by the counter that follows it best. It is all zeros if none does.
func (r *repeat) workBySlice(measure Work) []float64 {
	source := measure.Source
	declared := slices.Index(r.run.Series, recording.Series{Name: recording.DeclaredWork, Of: measure.Unit})
	if source == sourceDeclared && (declared < 0 || !declaredInPieces(r.stretch, recording.SeriesID(declared))) {
		source = r.preferred
	}
	amounts := make([]float64, r.last-r.first)
	var sum float64
	for i := range amounts {
		slice := &r.run.Slices[r.first+i]
		for _, a := range slice.Activity {
			switch source {
			case sourceSyscalls:
				amounts[i] += float64(a.ReadBytes + a.WriteBytes)
			case sourceDevice:
				amounts[i] += float64(a.DiskRead + a.DiskWritten)
			}
		}
		for _, count := range slice.Counts {
			if source == sourceDeclared && int(count.Series) == declared {
				amounts[i] += float64(count.Value)
			}
		}
		sum += amounts[i]
	}
	for i := range amounts {
		amounts[i] *= quotient(r.work, sum)
	}
	return amounts
}
