//go:build linux

package ebpf

import (
	"errors"
	"fmt"
	"time"

	"github.com/cilium/ebpf"
	"golang.org/x/sys/unix"

	"lull/bpf"
	"lull/recording"
)

// machine reads what the programs count for all tasks: interrupts, losses and disks.
type machine struct {
	hooks   *bpf.Hooks
	builder *recording.Builder
	cpus    []bpf.KernelCpu
	// inCallHooks is what the hooks on system calls took of the busiest CPU in the last slice.
	inCallHooks time.Duration
	// mostSends is the most sends on sockets that one CPU made in it.
	mostSends uint64
	// last holds the totals at the last cut, and charged the time in hooks that busiestCPU has told of.
	last     []bpf.KernelCpuTotals
	charged  []uint64
	disks    [256]bpf.KernelDisk
	lastDisk [256]bpf.KernelDisk
}

func newMachine(h *bpf.Hooks, builder *recording.Builder) *machine {
	cpus := ebpf.MustPossibleCPU() // loading has read it without error
	return &machine{
		hooks: h, builder: builder,
		cpus: make([]bpf.KernelCpu, cpus), last: make([]bpf.KernelCpuTotals, cpus), charged: make([]uint64, cpus),
	}
}

func (m *machine) readCPUs() error {
	if err := m.hooks.Maps[bpf.KernelMapCpus].Lookup(uint32(0), m.cpus); err != nil {
		return fmt.Errorf("reading BPF counters: %w", err)
	}
	return nil
}

// busiestCPU returns the most that Lull's hooks and samples have cost one CPU since it was last asked, and the next most.
func (m *machine) busiestCPU() (most, second time.Duration, err error) {
	err = m.readCPUs()
	for cpu := range m.cpus {
		t := &m.cpus[cpu].Totals
		spent := time.Duration(advance(&m.charged[cpu], trueCost*(t.Hooks+t.CallHooks+t.Sampling)))
		most, second = max(most, spent), max(second, min(most, spent))
	}
	return most, second, err
}

// cutCPUs adds the per-CPU totals to a slice, with the losses that were counted outside the kernel.
func (m *machine) cutCPUs(slice *recording.Slice, lostIntervals uint64) error {
	if err := m.readCPUs(); err != nil {
		return err
	}
	count := func(name, of string, sum uint64, field func(*bpf.KernelCpuTotals) *uint64) {
		for cpu := range m.cpus {
			sum += advance(field(&m.last[cpu]), *field(&m.cpus[cpu].Totals))
		}
		m.builder.Count(slice, name, of, sum)
	}
	var inHooks uint64
	m.inCallHooks, m.mostSends = 0, 0
	for cpu := range m.cpus {
		last, now := &m.last[cpu], &m.cpus[cpu].Totals
		inCalls := trueCost * advance(&last.CallHooks, now.CallHooks)
		inHooks += inCalls + trueCost*(advance(&last.Hooks, now.Hooks)+advance(&last.Sampling, now.Sampling))
		m.inCallHooks, m.mostSends = max(m.inCallHooks, time.Duration(inCalls)), max(m.mostSends, advance(&last.Sends, now.Sends))
	}
	m.builder.Count(slice, recording.ProfilerHooks, "", inHooks)
	count(recording.TracedIRQTime, "", 0, func(t *bpf.KernelCpuTotals) *uint64 { return &t.Irq })
	m.cutSoftIRQs(slice)
	count(recording.TimersFired, "", 0, func(t *bpf.KernelCpuTotals) *uint64 { return &t.Timers })
	count(recording.TimerLateness, "", 0, func(t *bpf.KernelCpuTotals) *uint64 { return &t.TimerLateness })
	lost := func(of string, more uint64, kind bpf.KernelLoss) {
		count(recording.Lost, of, more, func(t *bpf.KernelCpuTotals) *uint64 { return &t.Lost[kind] })
	}
	lost("threads", 0, bpf.KernelLossLOST_THREADS)
	lost("intervals", lostIntervals, bpf.KernelLossLOST_INTERVALS)
	lost("stacks", 0, bpf.KernelLossLOST_STACKS)
	lost("requests", 0, bpf.KernelLossLOST_REQUESTS)
	lost("replies", 0, bpf.KernelLossLOST_REPLIES)
	return nil
}

// softIRQs are the kernel's, in its order.
var softIRQs = [...]string{"HI", "TIMER", "NET_TX", "NET_RX", "BLOCK", "IRQ_POLL", "TASKLET", "SCHED", "HRTIMER", "RCU"}

// cutSoftIRQs names only those that take a twentieth of a CPU, since a large machine has thousands.
func (m *machine) cutSoftIRQs(slice *recording.Slice) {
	var rest uint64
	for cpu := range m.cpus {
		for vector, name := range softIRQs {
			if spent := advance(&m.last[cpu].Softirq[vector], m.cpus[cpu].Totals.Softirq[vector]); spent > 0 && slice.End > 0 && time.Duration(spent) >= slice.Length()/20 {
				m.builder.Count(slice, recording.TracedSoftIRQTime, fmt.Sprint(name, "@", cpu), spent)
			} else {
				rest += spent
			}
		}
	}
	m.builder.Count(slice, recording.TracedSoftIRQTime, "", rest)
}

// readDisks takes the disks' figures. It comes right after the cut, since they have no halves.
func (m *machine) readDisks() error {
	return m.hooks.Variables[bpf.KernelVarDisks].Get(&m.disks)
}

// emptyDisks forgets the requests that were in flight when the last window ended. The hooks must be detached.
func (m *machine) emptyDisks() error {
	err := m.readDisks()
	for slot := range m.disks {
		m.disks[slot].Depth, m.disks[slot].Busy = 0, max(m.disks[slot].Busy, m.lastDisk[slot].Busy)
	}
	return errors.Join(err, m.hooks.Variables[bpf.KernelVarDisks].Set(&m.disks))
}

// cutDisks takes the number of samples that one stands for.
func (m *machine) cutDisks(slice *recording.Slice, cut uint64, slowdown uint32) {
	for slot := range m.disks {
		disk, last := &m.disks[slot], &m.lastDisk[slot]
		if disk.Name[0] == 0 {
			continue
		}
		if disk.Depth > 0 && cut > disk.Changed {
			disk.Busy += cut - disk.Changed
		}
		name := m.diskName(uint32(slot))
		m.builder.Count(slice, recording.DiskBusy, name, min(advance(&last.Busy, disk.Busy), uint64(slice.Length())))
		m.builder.Count(slice, recording.DiskBusySamples, name, uint64(slowdown)*advance(&last.BusySamples, disk.BusySamples))
	}
}

// addRequests gives each key one entry, however many CPUs completed its requests.
func (m *machine) addRequests(slice *recording.Slice, requests *table[bpf.KernelRequestKey, bpf.KernelRequestTotal], peers *registry) {
	places := map[bpf.KernelRequestKey]int{}
	for i, key := range requests.keys {
		at, known := places[key]
		if !known {
			at = len(slice.Requests)
			places[key] = at
			slice.Requests = append(slice.Requests, recording.Requests{
				Device: m.builder.Series(recording.DiskBusy, m.diskName(key.Disk)),
				Issuer: peers.peer(key.Issuer), Op: recording.Op(key.Op),
			})
		}
		sum, total := &slice.Requests[at], &requests.values[i]
		sum.Count += uint32(total.Count)
		sum.Bytes += total.Bytes
		sum.Latency += time.Duration(total.Latency)
		sum.Queued += time.Duration(total.Queued)
	}
}

func (m *machine) diskName(slot uint32) string {
	return unix.ByteSliceToString(m.disks[slot].Name[:])
}
