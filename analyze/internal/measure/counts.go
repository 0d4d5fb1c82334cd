package measure

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"lull/analyze/cause"
	"lull/analyze/internal/objects"
	"lull/analyze/internal/path"
	"lull/analyze/internal/requests"
	"lull/analyze/internal/roots"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
	"lull/internal/text/units"
	"lull/recording"
)

// A Count is how often something happened for a unit of work.
type Count struct {
	// What completes "12 ...", and two sides' counts are matched by it. More follows the whole phrase.
	What, More string
	// Unit is "bytes", "seconds", or "" for a plain number.
	Unit  string
	Value float64
	// Notable is true if it is worth a word with nothing to compare it to.
	Notable bool
	// Estimated is true if it is scaled up from a part of the time.
	Estimated bool
	// Enough is false if the whole run has too few for a ratio to mean anything.
	Enough bool
}

const (
	// From these rates, what happens takes a noticeable part of a CPU whatever else the program does.
	frequentCalls, frequentFaults, frequentForks, fastReading = 100_000, 50_000, 200, 100e6
	// A request that makes manyCalls to one server or file has a pattern to mend.
	manyCalls = 5
)

type counter struct {
	*Side
	all []Count
}

func (c *counter) add(count Count, total, least float64) {
	count.Value, count.Enough = total/c.Work.Amount, total >= least
	c.all = append(c.all, count)
}

// CountsOf returns the counts that can bear on a root, which may be another side's. The most telling come first.
func CountsOf(s *Side, r *roots.Root) []Count {
	c := &counter{Side: s}
	if c.addSockets(r); !s.Can.Live || r.Outside() || r.Beyond != 0 {
		return c.all
	}
	if r.Cause.Group() == cause.GroupCPU && slices.ContainsFunc(r.Links, func(link *path.Chain) bool { return link.Hop == path.HopChild }) {
		started := float64(len(s.Repeats[0].processes))
		c.add(Count{What: "processes started", Notable: started >= frequentForks*s.Wall}, started, threshold.FewRequests)
	}
	switch r.Cause {
	case cause.Sync, cause.Write:
		if s.MainDisk != nil {
			c.add(Count{What: "flushes"}, s.MainDisk.BackingFlushes(), threshold.FewRequests)
		}
	case cause.Read:
		c.add(Count{What: "read from disk", Unit: recording.UnitBytes}, s.Activity.DiskRead, threshold.LeastBytes)
	case cause.GetPages:
		faults := Count{What: "page faults", Notable: s.Activity.MinorFaults >= frequentFaults*s.Wall}
		if slices.ContainsFunc(s.Run.Settings, func(s recording.Setting) bool { return s.Name == "huge_pages" && s.Value == "none" }) {
			faults.More = ", and it has no huge pages"
		}
		c.add(faults, s.Activity.MinorFaults+s.Activity.MajorFaults, threshold.FewEvents)
	}
	// What a known mechanism does in user code is no matter of its system calls. A known lock does not tell what its holder does.
	if known := r.Known(); r.Cause.Group() == cause.GroupCPU && (r.Cause != cause.User || known.Mechanism == nil || known.Waiter) || r.Cause == cause.Sleep || r.Queue != nil && r.Cause == cause.RunQueue {
		c.addCalls(r)
	}
	if r.Cause.Group() == cause.GroupCPU {
		c.add(Count{What: "of CPU time", Unit: "seconds"}, s.Running, threshold.LoneHiccup)
	}
	return c.all
}

func (c *counter) addSockets(r *roots.Root) {
	last, perRequest := c.Work.Amount/c.Repeats[len(c.Repeats)-1].Work, c.Work.Source == SourceRequests // the Programs are of one repeat
	for _, link := range r.Links {
		program, calls := c.Program(link.Task), map[string]float64{}
		for server, made := range program.Calls {
			calls[cmp.Or(made.Server, string(server.Name))] += made.Count * last
		}
		for _, name := range slices.Sorted(maps.Keys(calls)) {
			c.add(Count{What: "calls from " + link.Name + " to " + name, Notable: perRequest && calls[name] >= manyCalls*c.Work.Amount}, calls[name], threshold.FewRequests)
		}
		if accepted := program.Accepted * last; link.Queue == path.QueueToAccept || len(r.Links) == 1 && r.Cause.Group() != cause.GroupIdle {
			c.add(Count{What: "new connections to " + link.Name, Notable: perRequest && accepted >= threshold.Noticeable*c.Work.Amount}, accepted, threshold.FewRequests)
		}
	}
}

// CallsFor sums the calls that a task made to the program of some name, for a unit of work.
func CallsFor(s *Side, caller path.Task, server string) (sum requests.Calls) {
	work := s.Repeats[len(s.Repeats)-1].Work
	for _, calls := range s.Program(caller).Calls {
		if calls.Server == server {
			sum.Count, sum.Seconds = sum.Count+calls.Count/work, sum.Seconds+calls.Seconds/work
		}
	}
	return sum
}

// addCalls has the most frequent system calls first. Reads and writes are told by the kernel's own counters, which are exact.
func (c *counter) addCalls(r *roots.Root) {
	counts, failures, transfers := map[string]float64{}, map[string]string{}, c.Activity.ReadCalls+c.Activity.WriteCalls
	for _, call := range SystemCalls(c.Side) {
		if counts[call.Name] = call.Count; call.Failed > call.Count/2 {
			failures[call.Name] = ", " + units.Percent(call.Failed/call.Count) + " of them failing with " + call.Error
		}
	}
	const ofTransfers = "reads and writes"
	call, _ := roots.Most(r, r.Calls)
	asleep, least, onOneFile := r.Cause == cause.Sleep && call != "futex", float64(threshold.FewEvents), false
	if asleep {
		least = threshold.FewRequests
	}
	maps.DeleteFunc(counts, func(name string, _ float64) bool {
		return asleep != strings.Contains(name, "sleep") || failures[name] == "" && transferCalls.MatchString(name)
	})
	if r.Queue != nil {
		delete(counts, "futex") // those follow from the queue
	}
	if !asleep {
		counts[ofTransfers], failures[ofTransfers] = transfers, ", of "+units.Size(c.Activity.MeanCall())+" each"
		for _, o := range c.Objects.All {
			// A copy has half on each of two files, and their counts may be estimates.
			if o.IsStored() && o.Sum(recording.CallRead, recording.CallWrite).Count > (1-threshold.Large)*transfers {
				failures[ofTransfers], onOneFile = failures[ofTransfers]+", mostly on "+objects.Label(o.Object), true
				break
			}
		}
	}
	for _, name := range tally.Ranked(counts) {
		if failures[name] == "" && !asleep {
			failures[name] = c.mostlyOn(name, counts[name])
		}
		count := Count{What: name + " calls", More: failures[name], Notable: counts[name] >= frequentCalls*c.Wall, Estimated: name != ofTransfers && c.Objects.InPart()}
		if name == ofTransfers {
			count.What, count.Notable = name, count.Notable || onOneFile && c.Work.Source == SourceRequests && transfers >= manyCalls*c.Work.Amount
		}
		c.add(count, counts[name], least)
	}
	var taken float64
	for _, o := range StoredObjects(c.Side) {
		taken += o.Sum(recording.CallRead, recording.CallMap).Bytes
	}
	if !asleep && c.Work.Unit != recording.UnitBytes && float64(len(c.Repeats[0].processes)) < frequentForks*c.Wall+threshold.FewRequests {
		// Enough must have been seen, and of few processes, or the libraries that each loads at its start would be most of it.
		count := Count{What: "read or mapped from files", Unit: recording.UnitBytes, Notable: taken >= fastReading*c.Wall, Estimated: c.Objects.InPart()}
		c.add(count, taken, threshold.Sizeable/c.Objects.Traced)
	}
}

// mostlyOn names the file or folder that has most of the calls of a name, if those are of a kind that names one.
func (c *counter) mostlyOn(name string, count float64) string {
	for word, kind := range map[string]recording.Call{"stat": recording.CallStat, "open": recording.CallOpen, "unlink": recording.CallUnlink, "getdents": recording.CallList} {
		for _, o := range StoredObjects(c.Side) {
			if strings.Contains(name, word) && o.Sum(kind).Count > count/2 {
				return ", mostly on " + objects.Label(o.Object)
			}
		}
	}
	return ""
}

var transferCalls = regexp.MustCompile(`^p?(read|write)(v2?|64)?$`)

// A SystemCall sums those of one name. Error is the commonest among the Failed.
type SystemCall struct {
	Name    string  `json:"name"`
	Count   float64 `json:"count"`
	Seconds float64 `json:"seconds"`
	Failed  float64 `json:"failed,omitempty"`
	Error   string  `json:"error,omitempty"`
	// Estimated is true if calls were counted for a part of the time only, and scaled up.
	Estimated bool `json:"estimated,omitempty"`
}

// SystemCalls lists the workload's, with the longest total first.
func SystemCalls(s *Side) (all []SystemCall) {
	most := map[string]float64{}
	for _, key := range slices.Sorted(maps.Keys(s.Objects.System)) {
		name, failure, _ := strings.Cut(key, " ")
		if len(all) == 0 || all[len(all)-1].Name != name {
			all = append(all, SystemCall{Name: name, Estimated: s.Objects.InPart()})
		}
		call, like := &all[len(all)-1], s.Objects.System[key]
		if call.Count, call.Seconds = call.Count+like.Count, call.Seconds+like.Seconds; failure != "" {
			if call.Failed += like.Count; like.Count > most[name] {
				call.Error, most[name] = failure, like.Count
			}
		}
	}
	slices.SortStableFunc(all, func(a, b SystemCall) int { return cmp.Compare(b.Seconds, a.Seconds) })
	return all
}

// BusiestSoftIRQ returns the soft interrupt that took most of one CPU, and its share of that. The name is "" if none took much.
func BusiestSoftIRQ(s *Side) (name, cpu string, share float64) {
	for series, spent := range s.Counts {
		if vector, on, named := strings.Cut(series.Of, "@"); named && series.Name == recording.TracedSoftIRQTime && spent*Nanosecond/s.Wall > max(share, threshold.Clear) {
			name, cpu, share = vector, on, spent*Nanosecond/s.Wall
		}
	}
	return name, cpu, share
}
