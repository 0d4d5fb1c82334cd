package measure

import (
	"cmp"
	"slices"
	"strings"

	"lull/analyze/cause"
	"lull/analyze/internal/capability"
	"lull/analyze/internal/index"
	"lull/analyze/internal/ledger"
	"lull/analyze/internal/objects"
	"lull/analyze/internal/path"
	"lull/analyze/internal/requests"
	"lull/analyze/internal/roots"
	"lull/analyze/internal/selection"
	"lull/analyze/internal/tally"
	"lull/internal/text/shell"
	"lull/recording"
)

// A Side is all that is known of a group. Its figures are means for one repeat, and its times are in seconds.
type Side struct {
	Name    string
	Repeats []*Repeat
	// Run is the last repeat's, which stands for all in settings, devices and limits.
	Run *recording.Run
	// Can has no kernel stacks or wakers that the other side of a comparison lacks.
	Can capability.Capabilities
	// OfSomeRequests marks a copy that goes with the roots of only some of its requests.
	OfSomeRequests bool
	Work           Work
	Traffic

	// These are the means of the ledger.Ledger figures of the same names.
	Wall                                                  float64
	Causes                                                map[cause.Cause]float64
	Stacks                                                []ledger.Stack
	Ahead, Wakers                                         map[index.Party]float64
	Limits                                                map[recording.Limit]float64
	Workers, Running, OnCPU, Samples, Wakeups, WakeupTime float64

	Locks map[ledger.Lock]float64
	// Roots sum to Wall too, and come largest first. Outsiders are the programs outside the workload that they lie in.
	Roots     []*roots.Root
	Outsiders []*Side
	// Servers holds the names of the outside programs that any path sent a message to, however far along.
	Servers map[string]bool
	// Served is nil unless requests on sockets were counted. Latencies sums all repeats, by the kind of operation.
	Served    *Served
	Latencies map[string]recording.Histogram
	Programs  map[path.Task]*requests.Program
	// Held has an entry for each repeat of a server, if a lower tier kept its requests from being counted.
	Held []requests.Held

	Objects objects.Set

	// Disks has each of the run's devices, and UsesDisk says whether the workload has a part in their traffic.
	Disks    []*Disk
	UsesDisk bool
	// MainDisk is the one that it used most, or nil. Overlap is nil where it is not known.
	MainDisk *Disk
	Overlap  *Overlap
}

// A Repeat is the figures of one stretch.
type Repeat struct {
	selection.Stretch
	Can    capability.Capabilities
	Ledger *ledger.Ledger
	Traffic
	// Works holds the amount of work by each source that has one.
	Works map[string]Work
	// Preferred is the counter that tells this stretch's work, or SourceRun.
	Preferred string
	Work      float64
	// largestStage is the most that one process moved. It is the work of a pipeline whose stages are unmatched.
	largestStage float64
	unmatched    bool
	stretch      requests.Stretch
	requests     requests.Counts
}

// Throughput is in units of work a second.
func (s *Side) Throughput() float64 { return s.Work.Amount / s.Wall }

// ByLatency reports whether the side is judged by the time of its requests, and not by their rate.
func (s *Side) ByLatency() bool { return s.Can.RequestTime && s.Work.Source == SourceRequests }

// Open returns the mean number of requests that were open.
func (s *Side) Open() float64 { return s.Served.Seconds.Count() / s.Wall }

// QueueLength returns the mean number of requests in a queue that has some of the ledger's seconds, or 0 if that is unknown.
func (s *Side) QueueLength(seconds float64) float64 {
	if !s.Can.RequestTime || s.OfSomeRequests {
		return 0
	}
	return seconds / s.Wall * s.Open()
}

// Cost returns what some of the ledger's seconds come to for a unit of work. That of all is the mean latency, or else the inverse of the throughput.
func (s *Side) Cost(seconds float64) float64 {
	if s.ByLatency() {
		return seconds * s.Open() / s.Work.Amount
	}
	return seconds / s.Work.Amount
}

// Cost is Side.Cost for one repeat.
func (r *Repeat) Cost(s *Side, seconds float64) float64 {
	if s.ByLatency() {
		return seconds / r.Ledger.Wall * r.requests.Mean()
	}
	return seconds / r.Work
}

// Seconds sums the time of some causes.
func (s *Side) Seconds(causes ...cause.Cause) (sum float64) {
	for _, c := range causes {
		sum += s.Causes[c]
	}
	return sum
}

// Share returns the part of the wall time that some causes have.
func (s *Side) Share(causes ...cause.Cause) float64 { return s.Seconds(causes...) / s.Wall }

// GroupShare is Share for a group of causes.
func (s *Side) GroupShare(name string) float64 { return s.Share(CausesOf(name)...) }

// Throughputs has a value for each repeat.
func (s *Side) Throughputs() []float64 {
	return s.Each(func(r *Repeat) float64 { return r.Work / r.Ledger.Wall })
}

// Each returns a figure of each repeat.
func (s *Side) Each(figure func(*Repeat) float64) []float64 {
	values := make([]float64, len(s.Repeats))
	for i, r := range s.Repeats {
		values[i] = figure(r)
	}
	return values
}

// Command writes a run's command as a shell would take it.
func Command(run *recording.Run) string {
	words := slices.Clone(run.Command)
	for i, word := range words {
		words[i] = shell.Quote(word)
	}
	return cmp.Or(strings.Join(words, " "), run.Target)
}

// WithoutPaths blanks a command's paths, since runs often differ in their scratch folders alone.
func WithoutPaths(command string) string {
	program, arguments, _ := strings.Cut(command, " ")
	return program[strings.LastIndexByte(program, '/')+1:] + " " + shell.Path.ReplaceAllString(arguments, "/")
}

// ByProcess splits the time of a cause, or with "" of all, by the name of the process that it was charged to.
func ByProcess(s *Side, c cause.Cause) map[string]float64 {
	seconds := map[string]float64{}
	for _, stack := range s.Stacks {
		if c == "" || stack.Cause == c {
			seconds[stack.Process] += stack.Seconds
		}
	}
	return seconds
}

// ByFunction splits a cause's time by the functions at the leaves of its stacks.
func ByFunction(s *Side, c cause.Cause) map[string]float64 {
	seconds := map[string]float64{}
	for _, stack := range s.Stacks {
		if stack.Cause == c && len(stack.Frames) > 0 {
			seconds[stack.Frames[0].Function] += stack.Seconds
		}
	}
	return seconds
}

// SecondsIn sums the time whose stack holds one of some functions, under a cause or, with "", under any.
func SecondsIn(s *Side, c cause.Cause, functions ...string) (sum float64) {
	for _, stack := range s.Stacks {
		wanted := c == "" || stack.Cause == c
		if wanted && slices.ContainsFunc(stack.Frames, func(f recording.Frame) bool { return slices.Contains(functions, f.Function) }) {
			sum += stack.Seconds
		}
	}
	return sum
}

// Setting returns the first setting of a name, which for a device is that of the one most used.
func Setting(s *Side, name string) (setting recording.Setting, ok bool) {
	role := "disk"
	if d := s.MainDisk; d != nil {
		role = d.Role
	}
	for _, scope := range []string{role, "files", ""} {
		at := slices.IndexFunc(s.Run.Settings, func(s recording.Setting) bool { return s.Scope == scope && s.Name == name })
		if at >= 0 {
			return s.Run.Settings[at], true
		}
	}
	return setting, false
}

// MachineShare returns the part of all CPUs' time that some series have, and whether that was measured.
func MachineShare(s *Side, names ...string) (share float64, measured bool) {
	var part, all float64
	for series, value := range s.Counts {
		if strings.HasPrefix(series.Name, "cpu.") {
			if all += value; slices.Contains(names, series.Name) {
				part += value
			}
		}
	}
	return tally.Quotient(part, all), all > 0
}
