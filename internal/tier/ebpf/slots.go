//go:build linux

package ebpf

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/cilium/ebpf"
)

// slotCount is 1 << SLOT_BITS of the BPF side.
const slotCount = 512

// A snapshot is a copy of the state of every watched thread, by the address of its task.
type snapshot struct {
	table[uint64, kernelThread]
	hooks *hooks
	slots *ebpf.Memory
	// The owners as they were before and after the slots were copied.
	before, after [slotCount]kernelOwner
}

func newSnapshot(h *hooks) (*snapshot, error) {
	slots, err := h.Maps[kernelMapSlots].Memory()
	if err != nil {
		return nil, fmt.Errorf("mapping the threads' state: %w", err)
	}
	return &snapshot{hooks: h, slots: slots}, nil
}

// take leaves out a thread that exits meanwhile, whose last event is in the ring by then.
func (c *snapshot) take() error {
	var anyOverflowed uint32
	if err := c.hooks.Variables[kernelVarAnyOverflowed].Get(&anyOverflowed); err != nil {
		return err
	}
	c.reset()
	if anyOverflowed != 0 {
		if err := c.fill(c.hooks.Maps[kernelMapOverflow].BatchLookup); err != nil {
			return err
		}
	}
	owners, first := c.hooks.Variables[kernelVarOwners], len(c.keys)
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
			c.values[first+i] = kernelThread{} // no thread has the id 0
		}
	}
	return nil
}

func (c *snapshot) inSlot(number int) (state kernelThread) {
	const size = int(unsafe.Sizeof(state))
	_, _ = c.slots.ReadAt(unsafe.Slice((*byte)(unsafe.Pointer(&state)), size), int64(number*size)) // every owner has a slot
	return state
}

// again reads the present state of a task of the snapshot. If the task is gone, that is zero or another's.
func (c *snapshot) again(task uint64) (state kernelThread) {
	if number := slices.IndexFunc(c.before[:], func(owner kernelOwner) bool { return owner.Task == task }); number >= 0 {
		return c.inSlot(number)
	}
	_ = c.hooks.Maps[kernelMapOverflow].Lookup(task, &state)
	return state
}
