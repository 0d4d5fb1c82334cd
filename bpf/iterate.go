//go:build linux

package bpf

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unsafe"

	"github.com/cilium/ebpf/link"
	"golang.org/x/sys/unix"
)

// Adopt watches the threads of running processes, at a distance from the workload, which is 0 for its own.
// It returns the registers of those that were watched already and are asleep.
func (h *Hooks) Adopt(pids []int, distance uint8) (asleep []KernelRegisters, err error) {
	wanted := h.Maps[KernelMapWanted]
	for batch := range slices.Chunk(pids, int(wanted.MaxEntries())) {
		for _, pid := range batch {
			err = errors.Join(err, wanted.Put(uint32(pid), distance))
		}
		found, visitErr := iterate[KernelRegisters](h, KernelProgAdopt)
		for _, pid := range batch {
			_ = wanted.Delete(uint32(pid)) // absent if it was listed twice
		}
		if asleep, err = append(asleep, found...), errors.Join(err, visitErr); err != nil {
			return nil, fmt.Errorf("adopting processes: %s", strings.ReplaceAll(err.Error(), "\n", "; "))
		}
	}
	return asleep, nil
}

// Survey looks at every socket of the machine; see survey.h.
func (h *Hooks) Survey() ([]KernelSocketEnd, error) {
	ends, err := iterate[KernelSocketEnd](h, KernelProgSurveySockets)
	if err != nil {
		return nil, fmt.Errorf("looking at the sockets: %w", err)
	}
	return ends, nil
}

// Poll reads every watched thread's counters. It first brings up to date those that no hook has seen since a time.
func (h *Hooks) Poll(staleBefore uint64) ([]KernelThreadPoll, error) {
	if err := h.Variables[KernelVarStaleBefore].Set(staleBefore); err != nil {
		return nil, err
	}
	threads, err := iterate[KernelThreadPoll](h, KernelProgPollThreads)
	if err != nil {
		return nil, fmt.Errorf("reading the threads' counters: %w", err)
	}
	return threads, nil
}

// iterate runs an iterator, and returns the records that it wrote.
func iterate[Record any](h *Hooks, program string) ([]Record, error) {
	if h.links[program] == nil {
		iterator, err := link.AttachIter(link.IterOptions{Program: h.Programs[program]})
		if err != nil {
			return nil, err
		}
		h.links[program] = iterator
	}
	output, err := h.links[program].(*link.Iter).Open()
	if err != nil {
		return nil, err
	}
	defer output.Close()
	var written bytes.Buffer
	// The kernel breaks off after a million objects of which none was written.
	for _, err = io.Copy(&written, output); errors.Is(err, unix.EAGAIN); _, err = io.Copy(&written, output) {
	}
	if err != nil {
		return nil, err
	}
	records := make([]Record, written.Len()/int(unsafe.Sizeof(*new(Record))))
	copy(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(records))), written.Len()), written.Bytes())
	return records, nil
}
