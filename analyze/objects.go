package analyze

import (
	"cmp"
	"math"
	"slices"

	"lull/analyze/internal/compare"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/objects"
	"lull/analyze/internal/wording"
	"lull/recording"
)

// An Object is a file, a folder, a pipe, a socket or a lock, and the workload's use of it. Only the ebpf tier has them.
type Object struct {
	// Kind is "file", "folder", "pipe", "socket", "lock" or "other".
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Seconds is the time in calls on it or in waits for it, summed over threads. Waited is the part in which they were blocked.
	Seconds float64 `json:"seconds"`
	Waited  float64 `json:"waited"`
	// Weight is Seconds, less the waits that may be those of a thread with nothing to do.
	Weight float64       `json:"weight"`
	Calls  []ObjectCalls `json:"calls,omitempty"`
	// Estimated is true if Calls were counted for a part of the time only, and scaled up.
	Estimated bool          `json:"estimated,omitempty"`
	Waits     []ObjectWaits `json:"waits,omitempty"`
	// Peer is the process that ended most of the waits for a pipe, a socket or a lock.
	Peer  string   `json:"peer,omitempty"`
	Flags []string `json:"flags,omitempty"`
	// Mount is a file system's type and options.
	Mount string `json:"mount,omitempty"`
	// Figures holds those that are known of size, buffer, round_trip, retransmits, extents, unwritten, shared, uncached and sequential.
	Figures map[string]float64 `json:"figures,omitempty"`
	// Facts says the same in words.
	Facts []string `json:"facts,omitempty"`
}

// ObjectCalls totals one kind of call on an Object. The times are 0 for what is no system call.
type ObjectCalls struct {
	Call    string  `json:"call"`
	Count   float64 `json:"count"`
	Bytes   float64 `json:"bytes"`
	Seconds float64 `json:"seconds"`
	Median  float64 `json:"median"`
	P99     float64 `json:"p99"`
	Longest float64 `json:"longest"`
	// Missed counts the calls that read from storage.
	Missed float64 `json:"missed,omitempty"`
}

// ObjectWaits totals the waits that began while an Object was in one condition, such as "full".
type ObjectWaits struct {
	Condition string  `json:"condition"`
	Count     float64 `json:"count"`
	Seconds   float64 `json:"seconds"`
}

// An ObjectDiff is an object with the same role on both sides. One is nil where a side has none.
type ObjectDiff struct {
	Base *Object `json:"base"`
	New  *Object `json:"new"`
	// BaseCost and NewCost are its Weight for a unit of work.
	BaseCost float64 `json:"base_cost"`
	NewCost  float64 `json:"new_cost"`
}

var callNames = map[recording.Call]string{
	recording.CallRead: "read", recording.CallWrite: "write", recording.CallSync: "sync", recording.CallCopyFrom: "copy-from", recording.CallCopyTo: "copy-to",
	recording.CallOpen: "open", recording.CallStat: "stat", recording.CallRename: "rename", recording.CallUnlink: "unlink", recording.CallList: "list",
	recording.CallSubmitRead: "async-read", recording.CallSubmitWrite: "async-write", recording.CallWriteback: "writeback", recording.CallFault: "fault",
	recording.CallReceive: "receive", recording.CallSend: "send", recording.CallMap: "map",
}

var propertyNames = map[recording.Property]string{
	recording.PropertySize: "size", recording.PropertyBuffer: "buffer", recording.PropertyRoundTrip: "round_trip", recording.PropertyRetransmits: "retransmits",
	recording.PropertyExtents: "extents", recording.PropertyUnwritten: "unwritten", recording.PropertyShared: "shared",
}

func newObject(s *measure.Side, o *objects.Object) *Object {
	if o == nil {
		return nil
	}
	object := &Object{
		Kind: o.Class(), Name: o.Title(), Seconds: o.Seconds(), Waited: o.Waited(), Weight: o.Weight(), Flags: o.Flags(), Mount: string(o.Mount),
		Estimated: len(o.Calls) > 0 && (s.Objects.InPart() || s.Count(recording.Lost, "calls") > 0), Figures: objectFigures(o), Facts: wording.ObjectFacts(o),
	}
	if !o.IsStored() {
		object.Peer = objects.Commonest(o.Peers)
	}
	for _, kind := range o.Kinds() {
		c := o.Calls[kind]
		quantile := func(share float64) float64 { return min(c.Latencies.Quantile(share).Seconds(), c.Longest) }
		object.Calls = append(object.Calls, ObjectCalls{cmp.Or(callNames[kind], "other"), c.Count, c.Bytes, c.Seconds, quantile(0.5), quantile(0.99), c.Longest, c.Missed})
	}
	for condition := recording.ConditionEmpty; condition <= recording.ConditionRetry; condition++ {
		if waits, found := o.Waits[condition]; found {
			object.Waits = append(object.Waits, ObjectWaits{objects.ConditionNames[condition], waits.Count, waits.Seconds})
		}
	}
	return object
}

func objectFigures(o *objects.Object) map[string]float64 {
	figures := map[string]float64{}
	for property, value := range o.Last {
		if property == recording.PropertyRoundTrip {
			value *= measure.Nanosecond
		}
		if name := propertyNames[property]; name != "" {
			figures[name] = value
		}
	}
	if share, known := o.Uncached(); known {
		figures["uncached"] = share
	}
	if share, known := o.Sequential(); known {
		figures["sequential"] = share
	}
	return figures
}

func sideObjects(s *measure.Side) (all []Object) {
	for _, o := range s.Objects.All {
		all = append(all, *newObject(s, o))
	}
	return all
}

// diffObjects has the largest change first. It is empty unless both sides tell of objects.
func diffObjects(c *compare.Comparison) (all []ObjectDiff) {
	if c.Base.Objects.Traced == 0 || c.Next.Objects.Traced == 0 {
		return nil
	}
	for _, pair := range objects.Match(c.Base.Objects.All, c.Next.Objects.All) {
		row := ObjectDiff{Base: newObject(c.Base, pair[0]), New: newObject(c.Next, pair[1])}
		if row.Base != nil {
			row.BaseCost = c.Base.Cost(row.Base.Weight)
		}
		if row.New != nil {
			row.NewCost = c.Next.Cost(row.New.Weight)
		}
		all = append(all, row)
	}
	slices.SortStableFunc(all, func(a, b ObjectDiff) int {
		return cmp.Compare(math.Abs(b.NewCost-b.BaseCost), math.Abs(a.NewCost-a.BaseCost))
	})
	return all
}

// longestCall is known exactly, where a histogram has only its bucket.
func longestCall(s *measure.Side, kind string) (longest float64) {
	for _, o := range measure.StoredObjects(s) {
		longest = max(longest, o.Sum(measure.TimedCalls[kind]).Longest)
	}
	return longest
}
