// Package objects takes the slices of a side, and gives its files, folders, pipes, sockets and locks, with what was done to each.
//
// Calls are counted in every slice while that is cheap, and otherwise in some. A slice
// in which they were then stands for its neighbours in which they were not.
package objects

import (
	"cmp"
	"maps"
	"slices"

	"lull/analyze/cause"
	"lull/analyze/internal/tally"
	"lull/recording"
)

// An Object is one thing and the workload's use of it. Figures are means for one repeat, in seconds and bytes.
type Object struct {
	// Object has no Condition. It is the zero value for a lock that is on no file.
	recording.Object
	// Lock names the lock whose waits these are, if they are a lock's.
	Lock  string
	Calls map[recording.Call]*Calls
	// Waits splits the time for which the workload's threads were blocked on it, and Peers does so by who ended the waits.
	Waits map[recording.Condition]Waits
	Peers map[string]float64
	// Writers and Readers have the bytes of each process.
	Writers, Readers map[string]float64
	// Evictors counts the times that each program outside the workload took its pages from the cache.
	Evictors map[string]float64
	// OnPath splits the wall time whose path ends in a wait for it. That may be another program's wait.
	OnPath map[cause.Cause]float64
	// First and Last are the earliest and the latest reading of each property, in the last repeat.
	First, Last map[recording.Property]float64
	// Modes has the recording.Mode bits of every use.
	Modes uint64
}

// Calls is as recording.Calls. Its Latencies sum all repeats.
type Calls struct {
	Count, Bytes, Seconds, Longest float64
	Missed, Fetched, Sequential    float64
	Latencies                      recording.Histogram
}

// Waits totals like waits, or like system calls.
type Waits struct{ Count, Seconds float64 }

// The calls that do the same by different means.
var (
	Reads  = []recording.Call{recording.CallRead, recording.CallReceive, recording.CallCopyFrom, recording.CallSubmitRead}
	Writes = []recording.Call{recording.CallWrite, recording.CallSend, recording.CallCopyTo, recording.CallSubmitWrite}
)

func (c *Calls) add(more *Calls) {
	c.Count, c.Bytes, c.Seconds, c.Longest = c.Count+more.Count, c.Bytes+more.Bytes, c.Seconds+more.Seconds, max(c.Longest, more.Longest)
	c.Missed, c.Fetched, c.Sequential = c.Missed+more.Missed, c.Fetched+more.Fetched, c.Sequential+more.Sequential
	c.Latencies.Merge(more.Latencies)
}

// MeanBytes is the size of a call.
func (c Calls) MeanBytes() float64 { return tally.Quotient(c.Bytes, c.Count) }

func (o *Object) calls(call recording.Call) *Calls {
	if o.Calls[call] == nil {
		o.Calls[call] = &Calls{}
	}
	return o.Calls[call]
}

// Sum adds up some kinds of call.
func (o *Object) Sum(kinds ...recording.Call) (sum Calls) {
	for _, kind := range kinds {
		if calls := o.Calls[kind]; calls != nil {
			sum.add(calls)
		}
	}
	return sum
}

// Kinds lists the kinds of call that were made.
func (o *Object) Kinds() []recording.Call { return slices.Sorted(maps.Keys(o.Calls)) }

// Waited sums the time for which the workload's threads were blocked on it.
func (o *Object) Waited() (seconds float64) {
	for _, condition := range slices.Sorted(maps.Keys(o.Waits)) {
		seconds += o.Waits[condition].Seconds
	}
	return seconds
}

// PathSeconds sums OnPath.
func (o *Object) PathSeconds() (seconds float64) {
	for _, c := range slices.Sorted(maps.Keys(o.OnPath)) {
		seconds += o.OnPath[c]
	}
	return seconds
}

// Seconds is the time in calls on it or in waits for it, summed over threads.
func (o *Object) Seconds() float64 {
	var inCalls float64
	for _, kind := range o.Kinds() {
		inCalls += o.Calls[kind].Seconds
	}
	return max(inCalls, o.Waited(), o.PathSeconds())
}

// IsStored reports whether it is a file or a folder, and no lock on one.
func (o *Object) IsStored() bool {
	return o.Lock == "" && (o.Kind == recording.ObjectFile || o.Kind == recording.ObjectFolder)
}

// Weight ranks objects. It is Seconds, less the waits that may be those of a thread with nothing to do.
func (o *Object) Weight() float64 {
	if o.IsStored() || o.Lock != "" && o.Kind != 0 {
		return o.Seconds()
	}
	return min(o.Seconds(), o.PathSeconds()+o.Seconds()-o.Waited())
}

// A Set is the objects of a side.
type Set struct {
	// All comes with the largest Weight first.
	All []*Object
	// Traced is the share of the time in which calls were counted. Below 1, their figures are estimates.
	Traced float64
	// System has the system calls by their name and error, as in "fcntl EBADF".
	System map[string]Waits
	byKey  map[key]*Object
}

type key struct {
	recording.Object
	lock string
}

// Identity leaves out of an object what may differ between two sightings of it.
func Identity(object recording.Object) recording.Object {
	object.Condition, object.Mount = 0, ""
	return object
}

// Find returns an object, or nil.
func (s *Set) Find(object recording.Object) *Object { return s.byKey[key{Object: Identity(object)}] }

func (s *Set) object(object recording.Object, lock string) *Object {
	k := key{Identity(object), lock}
	if s.byKey == nil {
		s.byKey = map[key]*Object{}
	}
	found := s.byKey[k]
	if found == nil {
		found = &Object{
			Object: k.Object, Lock: lock, Calls: map[recording.Call]*Calls{}, Waits: map[recording.Condition]Waits{},
			Peers: map[string]float64{}, Writers: map[string]float64{}, Readers: map[string]float64{}, OnPath: map[cause.Cause]float64{},
		}
		s.byKey[k], s.All = found, append(s.All, found)
	}
	found.Mount = cmp.Or(object.Mount, found.Mount)
	return found
}

// AddPath notes wall time whose path ends in a wait for an object.
func (s *Set) AddPath(object recording.Object, why cause.Cause, seconds float64) {
	if object.Kind != 0 && why != cause.Lock {
		s.object(object, "").OnPath[why] += seconds
	}
}

const (
	// In a folder of which crowd files or more were used, those with under leastOfFolder of its time are summed.
	crowd         = 32
	leastOfFolder = 0.05
)

// Finish sums the lesser files of crowded folders, and sorts.
func (s *Set) Finish() {
	files, seconds := map[recording.Name]int{}, map[recording.Name]float64{}
	for _, o := range s.All {
		if o.IsStored() {
			seconds[o.Folder] += o.Seconds()
			files[o.Folder]++
		}
	}
	for _, o := range s.All {
		if o.IsStored() && o.Name != "" && files[o.Folder] >= crowd && o.Seconds() < leastOfFolder*seconds[o.Folder] {
			folder := s.object(recording.Object{Kind: recording.ObjectFolder, Folder: o.Folder, Mount: o.Mount}, "")
			folder.absorb(o)
			s.byKey[key{Object: Identity(o.Object)}] = folder
		}
	}
	weights := map[*Object]float64{}
	s.All = slices.DeleteFunc(s.All, func(o *Object) bool {
		weights[o] = o.Weight()
		return s.byKey[key{Identity(o.Object), o.Lock}] != o || len(o.Calls)+len(o.Waits)+len(o.OnPath) == 0
	})
	slices.SortStableFunc(s.All, func(a, b *Object) int { return cmp.Compare(weights[b], weights[a]) })
}

func (o *Object) absorb(file *Object) {
	for kind, calls := range file.Calls {
		o.calls(kind).add(calls)
	}
	for condition, waits := range file.Waits {
		o.addWaits(condition, waits)
	}
	tally.AddScaled(&o.OnPath, file.OnPath, 1)
	tally.AddScaled(&o.Evictors, file.Evictors, 1)
}

func (o *Object) addWaits(condition recording.Condition, more Waits) {
	sum := o.Waits[condition]
	o.Waits[condition] = Waits{sum.Count + more.Count, sum.Seconds + more.Seconds}
}
