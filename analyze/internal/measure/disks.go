package measure

import (
	"slices"
	"strings"

	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
	"lull/recording"
)

const clearLead = 3 // times the first disk's time, before another takes its place

// A Disk is the traffic of one device, whoever caused it.
type Disk struct {
	recording.Device
	// Traced is true if the figures come from the requests themselves, and not from /proc/diskstats.
	Traced        bool
	Reads, Writes requestSum
	Flushes, Busy float64
	// Backing lists the devices that make its requests: itself, or else the first that do on
	// each way down. Stacked devices pass their work on without making any.
	Backing []*Disk
	// Beneath is Lower, as far as those are known.
	Beneath []*Disk
	// Adds is the share of its stack's busy time that is this layer's own. A disk in no stack has none.
	Adds      float64
	AddsKnown bool
	// tracedAs names the disks whose requests are its own: itself, or the paths of an NVMe multipath device.
	tracedAs []string
}

// Took reports whether requests of a kind were the disk's.
func (d *Disk) Took(kind RequestKind) bool { return slices.Contains(d.tracedAs, kind.Device) }

// An Overlap splits wall time by whether the workload was on a CPU and whether its disk was busy.
type Overlap struct {
	Disk     string  `json:"disk"`
	Both     float64 `json:"both"`
	CPUOnly  float64 `json:"cpu_only"`
	DiskOnly float64 `json:"disk_only"`
	Neither  float64 `json:"neither"`
	// FullThroughput is what the workload would reach if the two never took turns.
	FullThroughput float64 `json:"full_throughput"`
}

func measureDisks(s *Side) {
	s.UsesDisk = s.Activity.DiskRead+s.Activity.DiskWritten >= threshold.LeastBytes || s.Share(DiskCauses...) >= threshold.Slight
	byName := map[string]*Disk{}
	for _, device := range s.Run.Devices {
		d := diskOf(s, device)
		s.Disks, byName[d.Name] = append(s.Disks, d), d
	}
	for _, d := range s.Disks {
		for _, name := range d.Lower {
			if lower := byName[name]; lower != nil {
				d.Beneath = append(d.Beneath, lower)
			}
		}
		d.sumPaths(s)
	}
	for _, d := range s.Disks {
		d.Backing = backing(d, map[*Disk]bool{})
		if !strings.Contains(d.Role, "/") {
			splitStack(s, d)
		}
	}
	if !s.UsesDisk {
		return
	}
	// Roles follow the command, not the traffic: a copy's source comes first even if it is cached.
	s.MainDisk = diskInRole(s, "disk")
	for _, d := range s.Disks {
		if !strings.Contains(d.Role, "/") && d.Role != "disk" && usedTime(s, d) > clearLead*usedTime(s, s.MainDisk) {
			s.MainDisk = d
		}
	}
}

// sumPaths gives an NVMe multipath device the traffic of its paths, which have no numbers and no other user.
// It counts no flushes itself, and before Linux 6.3 nothing at all.
func (d *Disk) sumPaths(s *Side) {
	if d.Kind != "multipath" || len(d.Beneath) == 0 || d.Beneath[0].Number != "" {
		return
	}
	*d = Disk{Device: d.Device, Beneath: d.Beneath}
	for _, path := range d.Beneath {
		d.Reads, d.Writes, d.Flushes = d.Reads.plus(path.Reads, 1), d.Writes.plus(path.Writes, 1), d.Flushes+path.Flushes
		d.Busy, d.Traced = min(d.Busy+path.Busy, s.Wall), d.Traced || path.Traced
		if path.Traced {
			d.tracedAs = append(d.tracedAs, path.Name)
		}
	}
}

func backing(d *Disk, seen map[*Disk]bool) (found []*Disk) {
	if seen[d] {
		return nil
	}
	seen[d] = true
	if d.Traced && !d.NoRequests || len(d.Beneath) == 0 {
		return []*Disk{d}
	}
	for _, lower := range d.Beneath {
		found = append(found, backing(lower, seen)...)
	}
	return found
}

// BackingFlushes counts the flushes that reached the devices beneath. One flush goes to all of them, and counts once.
func (d *Disk) BackingFlushes() (most float64) {
	for _, lower := range d.Backing {
		most = max(most, lower.Flushes)
	}
	return most
}

func (d *Disk) Transfers() requestSum { return d.Reads.plus(d.Writes, 1) }

func (r requestSum) MeanBytes() float64 { return tally.Quotient(r.Bytes, r.Count) }

func (r requestSum) MeanLatency() float64 { return tally.Quotient(r.Seconds, r.Count) }

// Depth returns the mean number of requests in flight while there was any.
func (d *Disk) Depth() float64 { return max(1, tally.Quotient(d.Transfers().Seconds, d.Busy)) }

func diskOf(s *Side, device recording.Device) *Disk {
	d := &Disk{Device: device, tracedAs: []string{device.Name}}
	// Format 1 has no kinds.
	if stem := strings.TrimRight(d.Name, "-0123456789"); d.Kind == "" && (stem == "loop" || stem == "dm") {
		d.Kind = stem
	}
	var inFlight float64
	for kind, sum := range s.Requests {
		if kind.Device != device.Name {
			continue
		}
		d.Traced, inFlight = true, inFlight+sum.Seconds
		switch kind.Op {
		case recording.OpRead:
			d.Reads = d.Reads.plus(sum, 1)
		case recording.OpWrite:
			d.Writes = d.Writes.plus(sum, 1)
		case recording.OpFlush:
			d.Flushes += sum.Count
		}
	}
	count := func(name string) float64 { return s.Count(name, device.Name) }
	// Some kernels announce no bio that a cgroup's limit has held.
	if counted := count(recording.DiskReadBytes) + count(recording.DiskWriteBytes); d.NoRequests && d.Transfers().Bytes < counted/2 {
		d.Traced, d.tracedAs = false, nil
	}
	if d.Traced {
		// A request whose end was missed stays in flight until its slot is used again.
		d.Busy = min(count(recording.DiskBusy)*Nanosecond, s.Wall, inFlight)
		return d
	}
	d.Reads = requestSum{count(recording.DiskReads), count(recording.DiskReadBytes), count(recording.DiskReadTime) * Nanosecond}
	d.Writes = requestSum{count(recording.DiskWrites), count(recording.DiskWriteBytes), count(recording.DiskWriteTime) * Nanosecond}
	d.Flushes, d.Busy = count(recording.DiskFlushes), min(count(recording.DiskTicks)*Nanosecond, d.Transfers().Seconds, s.Wall)
	return d
}

// diskInRole returns nil unless there is such a disk and it did something.
func diskInRole(s *Side, role string) *Disk {
	if at := slices.IndexFunc(s.Disks, func(d *Disk) bool { return d.Role == role }); at >= 0 && s.Disks[at].Transfers().Count > 0 {
		return s.Disks[at]
	}
	return nil
}

// usedTime returns the time of a disk's requests, as far as the workload moved enough to have caused them.
func usedTime(s *Side, d *Disk) float64 {
	if d == nil {
		return 0
	}
	part := func(own float64, all requestSum) float64 {
		if own < threshold.LeastBytes || all.Bytes < own/10 {
			return 0
		}
		return all.Seconds * min(1, tally.Quotient(own, all.Bytes))
	}
	return part(s.Activity.DiskRead, d.Reads) + part(s.Activity.DiskWritten, d.Writes)
}

// overlap needs the samples that the ebpf tier marks with whether the disk was busy.
func overlap(s *Side) *Overlap {
	d := s.MainDisk
	if d == nil || !d.Traced || s.Samples < threshold.FewSamples || d.Busy < threshold.Slight*s.Wall || len(d.tracedAs) > 1 {
		return nil
	}
	traced := d.tracedAs[0]
	cpu, busy := s.OnCPU/s.Wall, d.Busy/s.Wall
	both := cpu * s.Count(recording.DiskBusySamples, traced) / s.Samples
	// Take out the samples of the part of the idle time in which the disk only seemed busy.
	if seeming := tally.Quotient(s.Count(recording.DiskBusy, traced)*Nanosecond/s.Wall-busy, 1-busy); seeming > 0.5 {
		return nil
	} else if seeming > 0 {
		both = (both - seeming*cpu) / (1 - seeming)
	}
	both = max(min(both, cpu, busy), cpu+busy-1, 0)
	o := &Overlap{Disk: d.Name, Both: both, CPUOnly: cpu - both, DiskOnly: busy - both, Neither: max(0, 1-cpu-busy+both)}
	o.FullThroughput = s.Throughput() / (1 - min(o.CPUOnly, o.DiskOnly))
	return o
}

// ComparableDisk returns a side's disk in the role of like, if there is one and it did enough to compare with.
func ComparableDisk(s *Side, like *Disk) *Disk {
	if s == nil || like == nil {
		return nil
	}
	if d := diskInRole(s, like.Role); d != nil && d.Transfers().Bytes >= threshold.LeastBytes {
		return d
	}
	return nil
}
