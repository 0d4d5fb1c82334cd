package scene

import (
	"math"
	"time"

	"lull/recording"
)

// Pipeline has three stages, of which the middle one is the slow one.
func Pipeline(tier recording.Tier) *Scene {
	s := New(tier)
	source, middle, sink := s.Thread("cat"), s.Thread("gzip"), s.Thread("wc")
	return s.Play(10, func() {
		source.Runs(2*MS, InCopy).WaitsFor(middle, 98*MS, OnPipe).Did(recording.Activity{ReadBytes: 8 * MiB, WriteBytes: 8 * MiB})
		middle.Runs(100*MS, InUser).Did(recording.Activity{ReadBytes: 8 * MiB, WriteBytes: 4 * MiB})
		sink.Runs(1*MS, InCopy).WaitsFor(middle, 99*MS, OnPipe).Reads(4 * MiB)
		if tier == recording.TierProc {
			middle.Did(recording.Activity{User: 100 * MS})
			s.Slice.Samples = nil
		}
	})
}

var (
	ReadLimit   = recording.Limit{Resource: recording.LimitReadBytes, Amount: 100 * MiB, Group: "/g", Name: "io.max", Value: "rbps=104857600", Device: "sda"}
	CPULimit    = recording.Limit{Resource: recording.LimitCPU, Amount: 0.25, Group: "/g", Name: "cpu.max", Value: "25000 100000"}
	MemoryLimit = recording.Limit{Resource: recording.LimitMemory, Amount: 64 * MiB, Group: "/g", Name: "memory.max", Value: "67108864"}
)

func (s *Scene) Under(limit recording.Limit) *Scene {
	s.Run.Limits = append(s.Run.Limits, limit)
	return s
}

// LimitedReader moves bytes a slice under a limit of 10 MiB a slice, and finds the disk busy for some of its 90 ms of waiting.
func LimitedReader(bytes uint64, busy time.Duration) *Scene {
	return Reader{Bytes: bytes, Wait: 90 * MS, Requests: 10, Busy: busy, Also: func(a Actor) {
		a.Count(recording.GroupReadBytes, "/g@sda", float64(bytes))
	}}.Scene().Under(ReadLimit)
}

func QuotaReader(running, throttled time.Duration) *Scene {
	return Reader{Bytes: 10 * MiB, Spare: 100*MS - running, Also: func(a Actor) {
		a.Queues(100*MS-running, 0).Count(recording.GroupThrottledTime, "/g", float64(throttled))
	}}.Scene().Under(CPULimit)
}

// Robbed is on a CPU all the time, of which the scheduler grants it 60%.
func Robbed(machineSteal time.Duration) *Scene {
	return Reader{Bytes: 60 * MiB, Spare: 40 * MS, Also: func(a Actor) {
		a.Add(recording.Time{State: recording.Running, Duration: 40 * MS}).Count(recording.CPUSteal, "0", float64(machineSteal))
	}}.Scene()
}

// DiskReader waits for sda for 60 ms of each 100, in which it makes some requests for 4 MiB in all.
func DiskReader(requests uint64, depth int) Reader {
	return Reader{Bytes: 4 * MiB, Wait: 60 * MS, Requests: requests, Depth: depth}
}

// Streamer keeps the CPU and the disk busy at once.
func Streamer() Reader {
	return Reader{Wait: 20 * MS, Requests: 100, Busy: 90 * MS, Depth: 8, Also: func(a Actor) { a.Count(recording.DiskBusySamples, "sda", 70) }}
}

func (r Reader) And(also func(Actor)) Reader {
	r.Also = also
	return r
}

func Paced(bytes ...uint64) (scenes []*Scene) {
	for _, b := range bytes {
		scenes = append(scenes, Reader{Bytes: b * MiB}.Scene())
	}
	return scenes
}

func Idler(slices int) *Scene {
	s := New(recording.TierEBPF)
	job := s.Thread("job")
	return s.Play(slices, func() { job.Runs(100*MS, InUser) })
}

func Near(a, b float64) bool { return math.Abs(a-b) <= 1e-6*max(math.Abs(a), math.Abs(b)) }
