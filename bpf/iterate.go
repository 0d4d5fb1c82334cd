//go:build linux

package bpf

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/cilium/ebpf"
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
		found, visitErr := iterate[KernelRegisters](h.Programs[KernelProgAdopt])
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
func (h *Hooks) Survey() ([]KernelOpenEnd, error) {
	ends, err := iterate[KernelOpenEnd](h.Programs[KernelProgSurveySockets])
	if err != nil {
		return nil, fmt.Errorf("looking at the sockets: %w", err)
	}
	return ends, nil
}

// iterate runs an iterator, and returns the records that it wrote.
func iterate[Record any](program *ebpf.Program) ([]Record, error) {
	iterator, err := link.AttachIter(link.IterOptions{Program: program})
	if err != nil {
		return nil, err
	}
	defer iterator.Close()
	output, err := iterator.Open()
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
	records := make([]Record, written.Len()/binary.Size(new(Record)))
	return records, binary.Read(&written, binary.NativeEndian, records)
}
