package measure

import (
	"cmp"
	"path"
	"slices"

	"lull/analyze/cause"
	"lull/analyze/internal/objects"
	"lull/analyze/internal/selection"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
	"lull/internal/text/units"
	"lull/recording"
)

const (
	fewSlices     = 3  // slices; in so few, starting up looks like steady work
	mostOtherWait = 50 // times the wait for data; a walk through a tree waits far longer for metadata
)

// Work is the measure that throughput is counted in.
type Work struct {
	Amount float64 `json:"amount"`
	// Unit is "bytes", "ops", "requests" or "runs", and Source one of those below.
	Unit   string `json:"unit"`
	Source string `json:"source"`
}

// Rate writes a throughput in this measure.
func (w Work) Rate(throughput float64) string { return units.Rate(throughput, w.Unit) }

// IsOneJob reports whether the work is a single piece, whose time says more than its rate.
func (w Work) IsOneJob() bool {
	return w.Source == SourceRun || w.Amount == 1 && w.Unit == recording.UnitOps
}

// The sources of a Work, best first.
const (
	SourceDeclared = "declared"
	SourceRequests = "requests"
	SourceSockets  = "sockets"
	sourceSyscalls = "syscalls"
	SourceDevice   = "device"
	SourceRun      = "run"

	unitRuns = "runs"
)

// Sources lists those that count something, best first.
var Sources = []string{SourceDeclared, SourceRequests, SourceSockets, sourceSyscalls, SourceDevice}

// countWork counts a live stretch's work in every way, and finds the way that suits it.
func (r *Repeat) countWork(streamed float64) {
	asked, device := r.askedBytes(), r.Activity.DiskRead+r.Activity.DiskWritten
	r.Works = map[string]Work{
		sourceSyscalls: {asked, recording.UnitBytes, sourceSyscalls},
		SourceSockets:  {streamed, recording.UnitBytes, SourceSockets},
		SourceDevice:   {device, recording.UnitBytes, SourceDevice},
	}
	if count := r.requests.Work(); count > 0 {
		r.Works[SourceRequests] = Work{count, recording.UnitRequests, SourceRequests}
	}
	if declared := r.declaredWork(); declared != nil && declared.Amount > 0 {
		r.Works[SourceDeclared] = Work{declared.Amount, declared.Unit, SourceDeclared}
	}
	throughout := r.Last-r.First > fewSlices && r.movingTime > r.Ledger.Wall*3/4
	// Fewer bytes than starting up takes are work only if they are written, come from a disk or go on throughout.
	fromDisk := r.Activity.DiskRead > asked/2 && r.CountedWait > r.UncountedWait
	few, brief := r.transfersAmongCalls()
	earnest := (throughout || r.Activity.Written > asked/2 || fromDisk) && !few
	significant := asked >= threshold.StartUpBytes && (!few || !brief) || asked >= threshold.LeastBytes && earnest
	// A walk through a tree fetches bytes too, but they are its cost and not its work.
	uncounted := r.UncountedWait > max(r.CountedWait, r.otherWait/mostOtherWait) || r.CountedWait+r.otherWait == 0 && !significant
	switch {
	case streamed >= threshold.StartUpBytes && streamed > 2*asked:
		r.Preferred = SourceSockets
	case device >= threshold.StartUpBytes && device > 2*asked && uncounted:
		r.Preferred = SourceDevice
	case significant && !r.isBuild():
		r.Preferred = sourceSyscalls
	default:
		r.Preferred = SourceRun
	}
}

// transfersAmongCalls reports whether the calls that move bytes are few of a command's, and take little of their time, as when it
// looks for files and prints a list.
func (r *Repeat) transfersAmongCalls() (few, brief bool) {
	var all, transfers recording.SystemCalls
	for _, slice := range r.Run.Slices[r.First:r.Last] {
		for _, c := range slice.Objects.System {
			if all.Count, all.Time = all.Count+c.Count, all.Time+c.Time; transferCalls.MatchString(r.Run.Series[c.Name].Of) {
				transfers.Count, transfers.Time = transfers.Count+c.Count, transfers.Time+c.Time
			}
		}
	}
	few = len(r.Run.Command) > 0 && float64(transfers.Count) < threshold.Noticeable*float64(all.Count)
	return few, all.Count >= threshold.FewEvents && transfers.Time.Seconds() < threshold.Noticeable*all.Time.Seconds()
}

// isBuild reports whether a command is many programs that mostly compute, or that move little more than starting takes.
// The bytes that they move are then no measure of their work.
func (r *Repeat) isBuild() bool {
	const manyProcesses = 16
	computes, onlyStarts := r.Ledger.Causes[cause.User] > r.Ledger.Wall/2, r.askedBytes() < threshold.LeastBytes*float64(len(r.processes))
	return len(r.Run.Command) > 0 && len(r.processes) >= manyProcesses && (computes || onlyStarts)
}

func (r *Repeat) declaredWork() *recording.Work {
	switch {
	case r.Clipped:
	case r.Phase != nil:
		return r.Phase.Work
	case r.Run.Work != nil:
		return r.Run.Work
	}
	// Work that was declared in one piece, at the end, says nothing of a window.
	var found *recording.Work
	for id, series := range r.Run.Series {
		if series.Name != recording.DeclaredWork || r.Counts[series] == 0 {
			continue
		}
		if found != nil || !declaredInPieces(r.Stretch, recording.SeriesID(id)) {
			return nil
		}
		found = &recording.Work{Amount: r.Counts[series], Unit: series.Of}
	}
	return found
}

// declaredInPieces reports whether several slices of a stretch hold some of a series.
func declaredInPieces(s selection.Stretch, id recording.SeriesID) bool {
	pieces := 0
	for _, slice := range s.Run.Slices[s.First:s.Last] {
		if slices.ContainsFunc(slice.Counts, func(c recording.Count) bool { return c.Series == id }) {
			pieces++
		}
	}
	return pieces >= fewSlices
}

// chooseWork gives the sides the best measure of work that suits all their repeats.
func chooseWork(sides ...*Side) {
	var repeats []*Repeat
	for _, s := range sides {
		repeats = append(repeats, s.Repeats...)
	}
	// A brief run may show too few waits to be known as a pipeline, and must still be counted as the others are.
	if slices.ContainsFunc(repeats, func(r *Repeat) bool { return r.unmatched }) {
		for _, r := range repeats {
			if r.largestStage > 0 {
				r.Works[sourceSyscalls] = Work{r.largestStage, recording.UnitBytes, sourceSyscalls}
			}
		}
	}
	source := SourceRun
	for _, candidate := range Sources {
		if suits(candidate, repeats) {
			source = candidate
			break
		}
	}
	if len(sides) == 2 && source != SourceDeclared && source != SourceRequests && (didMoreForOneJob(sides[0], sides[1], source) || didMoreForOneJob(sides[1], sides[0], source)) {
		source = SourceRun
	}
	for _, s := range sides {
		s.Work = Work{Unit: repeats[0].Works[source].Unit, Source: source}
		for _, r := range s.Repeats {
			r.Work = r.Works[source].Amount
			s.Work.Amount += r.Work
		}
		s.Work.Amount /= float64(len(s.Repeats))
	}
}

// didMoreForOneJob finds a second run that moved far more for the same job. Those bytes are its cost, and no gain.
// The job is the same if the command is, or if both read as much of the file that the first mostly read. Where that is only
// estimated, it is enough that the second wrote as much more as it read, as a sort does through its temporary files.
func didMoreForOneJob(first, second *Side, source string) bool {
	base, next := first.Repeats[0], second.Repeats[0]
	longer, more := next.Ledger.Wall/base.Ledger.Wall, next.Works[source].Amount/base.Works[source].Amount
	if len(base.Run.Command) == 0 || base.Clipped || next.Clipped {
		return false
	}
	spilled := second.Objects.InPart() && tally.Alike(next.Activity.Read-base.Activity.Read, next.Activity.Written-base.Activity.Written, threshold.Same)
	sameInput := slices.ContainsFunc(objects.Match(StoredObjects(first), StoredObjects(second)), func(pair [2]*objects.Object) bool {
		read := func(o *objects.Object) float64 { return cmp.Or(o, &objects.Object{}).Sum(objects.Reads...).Bytes }
		if read(pair[0]) <= base.Works[source].Amount/2 {
			return false
		}
		// Windows may have missed all its reads of the file.
		given := read(pair[1]) > 0 || slices.ContainsFunc(next.Run.Command, func(word string) bool { return path.Base(word) == string(pair[0].Name) })
		return tally.Alike(read(pair[0]), read(pair[1]), threshold.Same) || spilled && given && base.Activity.Read >= pair[0].Last[recording.PropertySize]
	})
	sameCommand := WithoutPaths(Command(base.Run)) == WithoutPaths(Command(next.Run))
	return sameInput && more > threshold.ClearlyMore || sameCommand && longer > threshold.ClearlyMore && more > threshold.ClearlyMore*longer
}

// turnsAreNoWork finds commands that did one job, by its bytes, in unlike numbers of turns, as a stream or a deeper pipeline does.
func turnsAreNoWork(repeats []*Repeat) bool {
	alike := func(source string, factor float64) bool {
		return !slices.ContainsFunc(repeats, func(r *Repeat) bool {
			return !tally.Alike(r.Works[source].Amount, repeats[0].Works[source].Amount, factor)
		})
	}
	first := repeats[0]
	sameJob := first.Preferred != SourceRun && alike(first.Preferred, 1.01)
	return len(first.Run.Command) > 0 && !first.Clipped && sameJob && !alike(SourceRequests, 1.1)
}

func suits(source string, repeats []*Repeat) bool {
	if source == SourceRequests {
		return repeats[0].requests.Work() > 0 && !turnsAreNoWork(repeats)
	}
	at := slices.IndexFunc(repeats, func(r *Repeat) bool { return r.Preferred == source || source == SourceDeclared })
	if at < 0 {
		return false
	}
	model := repeats[at].Works[source]
	return !slices.ContainsFunc(repeats, func(r *Repeat) bool {
		work := r.Works[source]
		switch {
		case work.Amount <= 0 || work.Unit != model.Unit:
			return true
		case source == SourceDeclared || r.Preferred == source:
			return false
		case r.Preferred == SourceRun:
			// Too little to stand alone, unless it is the same job.
			return !tally.Alike(work.Amount, model.Amount, 2)
		}
		return !tally.Alike(work.Amount, r.Works[r.Preferred].Amount, 2)
	})
}

// WorkBySlice spreads a repeat's work over its slices, by the counter that follows it best. It is all zeros if none does.
func (r *Repeat) WorkBySlice(measure Work) []float64 {
	source := measure.Source
	declared := slices.Index(r.Run.Series, recording.Series{Name: recording.DeclaredWork, Of: measure.Unit})
	if source == SourceDeclared && (declared < 0 || !declaredInPieces(r.Stretch, recording.SeriesID(declared))) {
		if source = r.Preferred; r.requests.Finished > 0 {
			source = SourceRequests
		}
	}
	amounts := make([]float64, r.Last-r.First)
	var sum float64
	for i := range amounts {
		slice := &r.Run.Slices[r.First+i]
		for _, a := range slice.Activity {
			switch source {
			case sourceSyscalls:
				amounts[i] += float64(max(a.ReadBytes, a.WriteBytes))
			case SourceDevice:
				amounts[i] += float64(a.DiskRead + a.DiskWritten)
			}
		}
		for _, total := range slice.RequestTotals {
			if source == SourceRequests && r.stretch.Has(&total) {
				amounts[i] += float64(total.Count)
			}
		}
		for _, count := range slice.Counts {
			if source == SourceDeclared && int(count.Series) == declared {
				amounts[i] += float64(count.Value)
			}
		}
		sum += amounts[i]
	}
	for i := range amounts {
		amounts[i] *= tally.Quotient(r.Work, sum)
	}
	return amounts
}

// importedWork offers bytes as those of system calls too, so that they compare with a live run's.
func importedWork(s selection.Stretch) (works map[string]Work, preferred string) {
	var sum Work
	for _, phase := range selection.Measurements(s) {
		if phase.Work == nil || sum.Unit != "" && sum.Unit != phase.Work.Unit {
			return map[string]Work{}, SourceRun
		}
		sum = Work{sum.Amount + phase.Work.Amount, phase.Work.Unit, SourceDeclared}
	}
	if sum.Unit != recording.UnitBytes {
		return map[string]Work{SourceDeclared: sum}, SourceRun
	}
	return map[string]Work{SourceDeclared: sum, sourceSyscalls: {sum.Amount, sum.Unit, sourceSyscalls}}, sourceSyscalls
}
