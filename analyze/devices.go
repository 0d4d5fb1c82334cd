package analyze

import (
	"slices"

	"lull/analyze/internal/measure"
	"lull/recording"
)

// A Device is one layer of the storage beneath a workload, with the requests of all its users.
type Device struct {
	Name string `json:"name"`
	// Role, Kind, Alias and Lower are as in recording.Device.
	Role  string   `json:"role"`
	Kind  string   `json:"kind,omitempty"`
	Alias string   `json:"alias,omitempty"`
	Lower []string `json:"lower,omitempty"`
	// Busy is the share of the time with a request in flight.
	Busy float64 `json:"busy"`
	// Adds is the share of its stack's busy time that is this layer's own. It is nil outside a stack, and where it is not known.
	Adds     *float64         `json:"adds,omitempty"`
	Requests []DeviceRequests `json:"requests"`
}

// DeviceRequests describes a device's requests of one kind. Times are those of one request.
type DeviceRequests struct {
	// Op is "read", "write", "flush" or "other".
	Op    string  `json:"op"`
	Count float64 `json:"count"`
	Bytes float64 `json:"bytes"`
	// Mean is the time from the making of a request to its end.
	Mean float64 `json:"mean"`
	// The rest is known only where requests were traced. Queued is the part of Mean
	// before the driver took the request, and a device that makes no requests has no queue.
	Queued    float64  `json:"queued,omitempty"`
	Median    float64  `json:"median,omitempty"`
	P99       float64  `json:"p99,omitempty"`
	Histogram []Bucket `json:"histogram,omitempty"`
}

// A DeviceDiff is the devices that have one role on the two sides. One of them may be nil.
type DeviceDiff struct {
	Role string  `json:"role"`
	Base *Device `json:"base,omitempty"`
	New  *Device `json:"new,omitempty"`
}

// devices lists the workload's stacks, each from its top, and then those of the programs that it waited for.
func devices(s *measure.Side) (all []Device) {
	for _, user := range append([]*measure.Side{s}, s.Outsiders...) {
		for _, top := range user.Disks {
			for _, d := range top.Stack() {
				listed := slices.ContainsFunc(all, func(known Device) bool { return known.Name == d.Name })
				if listed || !user.UsesDisk || d.Transfers().Count+d.Flushes == 0 {
					continue
				}
				if all = append(all, newDevice(user, d)); user != s {
					all[len(all)-1].Role = user.Name + ":" + d.Role
				}
			}
		}
	}
	return all
}

func newDevice(s *measure.Side, d *measure.Disk) Device {
	device := Device{Name: d.Name, Role: d.Role, Kind: d.Kind, Alias: string(d.Alias), Lower: d.Lower, Busy: d.Busy / s.Wall, Requests: []DeviceRequests{}}
	if d.AddsKnown {
		device.Adds = new(d.Adds)
	}
	for op, name := range measure.OpNames {
		if l := measure.LatencyOf(s, d, recording.Op(op)); l.Count > 0 {
			device.Requests = append(device.Requests, DeviceRequests{
				Op: name, Count: l.Count, Bytes: l.Bytes, Mean: l.Mean(), Queued: l.Queued / l.Count,
				Median: l.Histogram.Quantile(0.5).Seconds(), P99: l.Histogram.Quantile(0.99).Seconds(), Histogram: byPowersOfTwo(l.Histogram),
			})
		}
	}
	return device
}

// byPowersOfTwo gives the buckets that requests were counted in.
func byPowersOfTwo(h recording.Histogram) (buckets []Bucket) {
	for bucket, count := range h {
		if count == 0 {
			continue
		}
		least, _ := recording.Bucket(bucket &^ 3).Bounds()
		if last := len(buckets) - 1; last >= 0 && buckets[last].From == least.Seconds() {
			buckets[last].Count += count
		} else {
			buckets = append(buckets, Bucket{least.Seconds(), count})
		}
	}
	return buckets
}

func diffDevices(base, next *measure.Side) (all []DeviceDiff) {
	for _, d := range devices(next) {
		all = append(all, DeviceDiff{Role: d.Role, New: &d})
	}
	for _, d := range devices(base) {
		if at := slices.IndexFunc(all, func(row DeviceDiff) bool { return row.Role == d.Role }); at >= 0 {
			all[at].Base = &d
		} else {
			all = append(all, DeviceDiff{Role: d.Role, Base: &d})
		}
	}
	return all
}
