//go:build linux

package ebpf

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/cilium/ebpf"

	"lull/bpf"
)

// slotCount is 1 << SLOT_BITS of the BPF side.
const slotCount = 512

// A snapshot is a copy of the state of every watched thread, by the address of its task.
type snapshot struct {
	table[uint64, bpf.KernelThread]
	hooks *bpf.Hooks
	slots *ebpf.Memory
	// The owners as they were before and after the slots were copied.
	before, after [slotCount]bpf.KernelOwner
}

func newSnapshot(h *bpf.Hooks) (*snapshot, error) {
	slots, err := h.Maps[bpf.KernelMapSlots].Memory()
	if err != nil {
		return nil, fmt.Errorf("mapping the threads' state: %w", err)
	}
	return &snapshot{hooks: h, slots: slots}, nil
}

// take leaves out a thread that exits meanwhile, whose last event is in the ring by then.
func (c *snapshot) take() error {
	var anyOverflowed uint32
	if err := c.hooks.Variables[bpf.KernelVarAnyOverflowed].Get(&anyOverflowed); err != nil {
		return err
	}
	c.reset()
	if anyOverflowed != 0 {
		if err := c.fill(c.hooks.Maps[bpf.KernelMapOverflow].BatchLookup); err != nil {
			return err
		}
	}
	owners, first := c.hooks.Variables[bpf.KernelVarOwners], len(c.keys)
	if err := owners.Get(&c.before); err != nil {
		return err
	}
	var numbers []int
	for number, owner := range &c.before {
		if owner.Thread != 0 {
			c.add(owner.Task, c.inSlot(number))
			numbers = append(numbers, number)
		}
	}
	if err := owners.Get(&c.after); err != nil {
		return err
	}
	for i, number := range numbers {
		if c.after[number].Thread != c.before[number].Thread {
			c.values[first+i] = bpf.KernelThread{} // no thread has the id 0
		}
	}
	return nil
}

func (c *snapshot) inSlot(number int) (state bpf.KernelThread) {
	const size = int(unsafe.Sizeof(state))
	_, _ = c.slots.ReadAt(unsafe.Slice((*byte)(unsafe.Pointer(&state)), size), int64(number*size)) // every owner has a slot
	return state
}

// again reads the present state of a task of the snapshot. If the task is gone, that is zero or another's.
func (c *snapshot) again(task uint64) (state bpf.KernelThread) {
	if number := slices.IndexFunc(c.before[:], func(owner bpf.KernelOwner) bool { return owner.Task == task }); number >= 0 {
		return c.inSlot(number)
	}
	_ = c.hooks.Maps[bpf.KernelMapOverflow].Lookup(task, &state)
	return state
}
