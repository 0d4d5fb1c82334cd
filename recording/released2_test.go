package recording

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"
)

// Release 6e4fc0b made these in an emulated machine, so their times are long. They are never written again.
const format2 = "testdata/format2"

// fieldSums holds the sum of each field of each kind of entry. A text counts as the sum of its bytes.
type fieldSums map[string][]uint64

func (s fieldSums) add(kind string, fields ...any) {
	if s[kind] == nil {
		s[kind] = make([]uint64, len(fields))
	}
	for i, field := range fields {
		s[kind][i] += weigh(field)
	}
}

// addFormat2 names each field that format 2 stores, so that the model may grow.
func (s fieldSums) addFormat2(run *Run) {
	s.addInfo(&run.Info)
	for _, f := range run.Frames {
		s.add("frames", f.Function, f.Module, f.Kernel, f.Line, f.File)
	}
	for _, stack := range run.Stacks {
		for depth, frame := range stack {
			s.add("stacks", (depth+1)*int(frame))
		}
	}
	for _, t := range run.Threads {
		s.add("threads", t.PID, t.TID, t.Name, t.Process, t.Leader, t.Cgroup, t.Start, t.End, t.Outside, t.Kernel, t.Profiler)
	}
	for _, e := range run.Series {
		s.add("series", e.Name, e.Of)
	}
	for _, o := range run.Objects {
		s.add("objects", o.Kind, o.Name, o.Folder, o.Mount, o.Accepted, o.Condition)
	}
	for i := range run.Slices {
		s.addTimes(&run.Slices[i])
		s.addCounts(&run.Slices[i])
	}
}

func (s fieldSums) addInfo(info *Info) {
	s.add("info", info.Tier, info.Label, info.Started.Nanosecond(), info.Host, info.CPUs, info.Command, info.Target, info.Machine,
		info.SamplePeriod, info.ProfileOnCPU, info.ProfileCounts, info.Listens, info.Notes)
	if info.ExitStatus != nil {
		s.add("exit status", 1, *info.ExitStatus)
	}
	s.addWork(info.Work, info.Usage)
	for _, p := range info.Phases {
		s.add("phases", p.Name, p.Start, p.End, p.Unmeasured)
		s.addWork(p.Work, p.Usage)
		for _, l := range p.Latency {
			s.add("percentiles", l.Percent, l.Value)
		}
		for name, value := range p.Facts {
			s.add("facts", name, value)
		}
	}
	s.addSurroundings("", info.Settings, info.Devices, info.Limits)
	for _, o := range info.Outsiders {
		s.add("outsiders", o.PID)
		s.addSurroundings("outsiders' ", o.Settings, o.Devices, o.Limits)
	}
}

func (s fieldSums) addWork(work *Work, usage *Usage) {
	if work != nil {
		s.add("work", work.Amount, work.Unit)
	}
	if usage != nil {
		s.add("usage", usage.User, usage.System, usage.Unsplit)
	}
}

func (s fieldSums) addSurroundings(whose string, settings []Setting, devices []Device, limits []Limit) {
	for _, e := range settings {
		s.add(whose+"settings", e.Scope, e.Name, e.Value, e.Owner, e.Path)
	}
	for _, d := range devices {
		s.add(whose+"devices", d.Name, d.Number, d.Role, d.Lower, d.VolatileCache, d.Kind, d.Alias, d.NoRequests)
	}
	for _, l := range limits {
		s.add(whose+"limits", l.Resource, l.Amount, l.Group, l.Name, l.Value, l.Device)
	}
}

func (s fieldSums) addTimes(slice *Slice) {
	s.add("slices", slice.Start, slice.End, slice.Ticks.First, slice.Ticks.Step, slice.Objects.Traced)
	for _, t := range slice.Times {
		s.add("times", t.Thread, t.State, t.Wake, t.Flags, t.Stack, t.Peer, t.Count, t.Duration, t.Object)
	}
	for _, p := range slice.Spans {
		s.add("spans", p.Thread, p.To-p.From, p.To, p.State, p.Wake, p.Flags, p.Stack, p.Peer, p.Object, p.Via, p.Length)
	}
	for _, e := range slice.Samples {
		s.add("samples", e.Thread, e.Stack, e.Count)
	}
	for _, e := range slice.OutsideSamples {
		s.add("outside samples", e.Thread, e.Stack, e.Count)
	}
	for _, t := range slice.RequestTotals {
		s.add("request totals", t.Thread, t.Client, t.Bucket, t.Count, t.Latency)
	}
	for _, p := range slice.RequestSpans {
		s.add("request spans", p.Thread, p.Has(RequestClient), bit(p.Has(RequestOpen), uint64(p.Count)), p.Queued, p.Latency, p.Ago)
	}
}

func (s fieldSums) addCounts(slice *Slice) {
	for _, a := range slice.Activity {
		s.add("activity", a.Thread, a.ReadBytes, a.WriteBytes, a.ReadCalls, a.WriteCalls, a.DiskRead, a.DiskWritten,
			a.MinorFaults, a.MajorFaults, a.CPU, a.User, a.System)
	}
	for _, r := range slice.Requests {
		s.add("block requests", r.Device, r.Issuer, r.Op, r.Count, r.Bytes, r.Latency, r.Queued)
	}
	for _, c := range slice.Counts {
		s.add("counts", c.Series, c.Value)
	}
	for _, c := range slice.Objects.Calls {
		s.add("calls", c.Object, c.Process, c.Call, c.Count, c.Bytes, c.Time, c.Longest, c.Missed, c.Fetched, c.Sequential)
	}
	for _, l := range slice.Objects.Latencies {
		s.add("call latencies", l.Object, l.Call, l.Bucket, l.Count)
	}
	for _, r := range slice.Objects.Readings {
		s.add("readings", r.Object, r.Property, r.Value)
	}
}

func weigh(field any) (weight uint64) {
	switch v := reflect.ValueOf(field); {
	case v.CanInt():
		return uint64(v.Int())
	case v.CanUint():
		return v.Uint()
	case v.CanFloat():
		return uint64(v.Float() * 1000)
	case v.IsZero():
		return 0
	}
	for _, b := range fmt.Append(nil, field) {
		weight += uint64(b)
	}
	return weight
}

func TestFormat2ReadsAsItAlwaysHas(t *testing.T) {
	var got bytes.Buffer
	for _, path := range must(filepath.Glob(format2 + "/*.lull")) {
		runs, sums := released(t, path).Runs, fieldSums{}
		for _, run := range runs {
			sums.addFormat2(run)
		}
		fmt.Fprintf(&got, "%s: %d runs\n", filepath.Base(path), len(runs))
		for _, kind := range slices.Sorted(maps.Keys(sums)) {
			fmt.Fprintf(&got, "  %s: %d\n", kind, sums[kind])
		}
	}
	assertEqual(t, string(must(os.ReadFile(format2+"/sums.txt"))), got.String())
}

// A field that is zero in every recording could be dropped unnoticed.
func TestFormat2RecordingsUseEveryField(t *testing.T) {
	sums := fieldSums{}
	for _, path := range must(filepath.Glob(format2 + "/*.lull")) {
		for _, run := range released(t, path).Runs {
			sums.addFormat2(run)
		}
	}
	assertEqual(t, 32, len(sums))
	for kind, fields := range sums {
		if slices.Contains(fields, 0) {
			t.Errorf("a field of the %s is never set: %d", kind, fields)
		}
	}
}

// The client asked for the settings of a server, and then set a key in it 400 times.
func TestFormat2HoldsAClientsRequests(t *testing.T) {
	run := released(t, format2+"/client.lull").Runs[0]
	var asked uint32
	for _, slice := range run.Slices {
		for _, total := range slice.RequestTotals {
			if total.Client {
				asked += total.Count
			}
		}
	}
	assertEqual(t, uint32(401), asked)
	assertEqual(t, &Work{400, UnitOps}, run.Work)
}

func TestFormat2HoldsMarks(t *testing.T) {
	runs := released(t, format2+"/marks.lull").Runs
	assertEqual(t, 2, len(runs))
	for _, run := range runs {
		write, rest := run.Phases[0], run.Phases[2]
		assertEqual(t, []string{"nightly", "write", "it only sleeps"}, []string{run.Label, write.Name, rest.Unmeasured})
		assertEqual(t, &Work{32, UnitOps}, write.Work)
		assertEqual(t, []Percentile{{99, 4 * time.Millisecond}}, write.Latency)
		assertEqual(t, map[string]float64{"rows": 7}, write.Facts)
	}
}
