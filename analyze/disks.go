package analyze

import (
	"maps"
	"math"
	"slices"
	"strings"

	"lull/recording"
)

// A disk is the traffic of one device, whoever caused it.
type disk struct {
	recording.Device
	// traced is true if the figures come from the requests themselves, and not from /proc/diskstats.
	traced        bool
	reads, writes requestSum
	flushes, busy float64
}

func (d *disk) transfers() requestSum { return d.reads.plus(d.writes, 1) }

func (r requestSum) meanBytes() float64 { return quotient(r.bytes, r.count) }

func (r requestSum) meanLatency() float64 { return quotient(r.seconds, r.count) }

// depth returns the mean number of requests in flight while there was any.
func (d *disk) depth() float64 { return max(1, quotient(d.transfers().seconds, d.busy)) }

func (s *side) disk(device recording.Device) *disk {
	d := &disk{Device: device}
	var inFlight float64
	for kind, sum := range s.requests {
		if kind.device != device.Name {
			continue
		}
		d.traced, inFlight = true, inFlight+sum.seconds
		switch kind.op {
		case recording.OpRead:
			d.reads = d.reads.plus(sum, 1)
		case recording.OpWrite:
			d.writes = d.writes.plus(sum, 1)
		case recording.OpFlush:
			d.flushes += sum.count
		}
	}
	count := func(name string) float64 { return s.count(name, device.Name) }
	if d.traced {
		// A request whose end was missed stays in flight until its slot is used again.
		d.busy = min(count(recording.DiskBusy)*nanosecond, s.wall, inFlight)
		return d
	}
	d.reads = requestSum{count(recording.DiskReads), count(recording.DiskReadBytes), count(recording.DiskReadTime) * nanosecond}
	d.writes = requestSum{count(recording.DiskWrites), count(recording.DiskWriteBytes), count(recording.DiskWriteTime) * nanosecond}
	d.flushes, d.busy = count(recording.DiskFlushes), min(count(recording.DiskTicks)*nanosecond, d.transfers().seconds, s.wall)
	return d
}

// usesDisk reports whether the workload has any part in its disks' traffic, beyond starting up.
func (s *side) usesDisk() bool {
	const leastWait = 0.02
	return s.activity.diskRead+s.activity.diskWritten >= leastBytes || s.share(diskCauses...) >= leastWait
}

// mainDisk returns the device that the workload used most, or nil if that did nothing.
func (s *side) mainDisk() *disk {
	if !s.usesDisk() {
		return nil
	}
	// Roles follow the command, not the traffic: a copy's source comes first even if it is cached.
	const clearLead = 3
	main := s.diskInRole("disk")
	for _, device := range s.run.Devices {
		if device.Role == "disk" || strings.Contains(device.Role, "/") {
			continue
		}
		if d := s.disk(device); s.usedTime(d) > clearLead*s.usedTime(main) {
			main = d
		}
	}
	return main
}

// diskInRole returns nil unless there is such a disk and it did something.
func (s *side) diskInRole(role string) *disk {
	at := slices.IndexFunc(s.run.Devices, func(d recording.Device) bool { return d.Role == role })
	if at < 0 {
		return nil
	}
	if d := s.disk(s.run.Devices[at]); d.transfers().count > 0 {
		return d
	}
	return nil
}

// usedTime returns the time of a disk's requests, as far as the workload moved enough to have caused them.
func (s *side) usedTime(d *disk) float64 {
	if d == nil {
		return 0
	}
	part := func(own float64, all requestSum) float64 {
		if own < leastBytes || all.bytes < own/10 {
			return 0
		}
		return all.seconds * min(1, quotient(own, all.bytes))
	}
	return part(s.activity.diskRead, d.reads) + part(s.activity.diskWritten, d.writes)
}

// tracedBeneath returns d, or else the first device beneath it whose requests
// were traced. Stacked devices pass their work on without making requests.
func (s *side) tracedBeneath(d *disk) *disk {
	for range s.run.Devices {
		if d.traced || len(d.Lower) == 0 {
			break
		}
		at := slices.IndexFunc(s.run.Devices, func(lower recording.Device) bool { return lower.Name == d.Lower[0] })
		if at < 0 {
			break
		}
		d = s.disk(s.run.Devices[at])
	}
	return d
}

func (s *side) disks() (disks []Disk) {
	for _, device := range s.run.Devices {
		d := s.disk(device)
		all := d.transfers()
		if all.count+d.flushes == 0 || !s.usesDisk() {
			continue
		}
		disks = append(disks, Disk{
			Name: d.Name, Role: d.Role, Requests: all.count, ReadBytes: d.reads.bytes, WriteBytes: d.writes.bytes,
			Flushes: d.flushes, Busy: d.busy / s.wall, Depth: d.depth(), MeanBytes: all.meanBytes(), MeanLatency: all.meanLatency(),
			Sizes:     s.histogram(d.Name, 1, func(k requestKind) int { return k.size }),
			Latencies: s.histogram(d.Name, nanosecond, func(k requestKind) int { return k.latency }),
		})
	}
	return disks
}

func (s *side) histogram(device string, unit float64, power func(requestKind) int) (buckets []Bucket) {
	counts := map[int]float64{}
	for kind, sum := range s.requests {
		if kind.device == device && kind.op <= recording.OpWrite && power(kind) >= 0 {
			counts[power(kind)] += sum.count
		}
	}
	for _, p := range slices.Sorted(maps.Keys(counts)) {
		buckets = append(buckets, Bucket{math.Ldexp(unit, p), counts[p]})
	}
	return buckets
}

// overlap needs the samples that the ebpf tier marks with whether the disk was busy.
func (s *side) overlap() *Overlap {
	const fewestSamples, leastBusy = 5, 0.02
	d := s.mainDisk()
	if d == nil || !d.traced || s.samples < fewestSamples || d.busy < leastBusy*s.wall {
		return nil
	}
	cpu, busy := s.onCPU/s.wall, d.busy/s.wall
	both := cpu * s.count(recording.DiskBusySamples, d.Name) / s.samples
	// Take out the samples of the part of the idle time in which the disk only seemed busy.
	if seeming := quotient(s.count(recording.DiskBusy, d.Name)*nanosecond/s.wall-busy, 1-busy); seeming > 0.5 {
		return nil
	} else if seeming > 0 {
		both = (both - seeming*cpu) / (1 - seeming)
	}
	both = max(min(both, cpu, busy), cpu+busy-1, 0)
	o := &Overlap{Disk: d.Name, Both: both, CPUOnly: cpu - both, DiskOnly: busy - both, Neither: max(0, 1-cpu-busy+both)}
	o.FullThroughput = s.throughput() / (1 - min(o.CPUOnly, o.DiskOnly))
	return o
}
