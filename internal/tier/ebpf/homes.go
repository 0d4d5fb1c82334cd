//go:build linux

package ebpf

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/cilium/ebpf"
)

// homeCount is 1 << HOME_BITS of the BPF side.
const homeCount = 512

// A census is a copy of the state of every watched thread, by the address of its task.
type census struct {
	table[uint64, kernelThread]
	hooks *hooks
	homes *ebpf.Memory
	// The doors as they were before and after the homes were copied.
	before, after [homeCount]kernelDoor
}

func newCensus(h *hooks) (*census, error) {
	homes, err := h.Maps[kernelMapHomes].Memory()
	if err != nil {
		return nil, fmt.Errorf("mapping the threads' state: %w", err)
	}
	return &census{hooks: h, homes: homes}, nil
}

// take leaves out a thread that exits meanwhile, whose last event is in the ring by then.
func (c *census) take() error {
	var anyHomeless uint32
	if err := c.hooks.Variables[kernelVarAnyHomeless].Get(&anyHomeless); err != nil {
		return err
	}
	c.reset()
	if anyHomeless != 0 {
		if err := c.fill(c.hooks.Maps[kernelMapHomeless].BatchLookup); err != nil {
			return err
		}
	}
	doors, first := c.hooks.Variables[kernelVarDoors], len(c.keys)
	if err := doors.Get(&c.before); err != nil {
		return err
	}
	var numbers []int
	for number, door := range &c.before {
		if door.Tenant != 0 {
			c.add(door.Task, c.inHome(number))
			numbers = append(numbers, number)
		}
	}
	if err := doors.Get(&c.after); err != nil {
		return err
	}
	for i, number := range numbers {
		if c.after[number].Tenant != c.before[number].Tenant {
			c.values[first+i] = kernelThread{} // no thread has the id 0
		}
	}
	return nil
}

func (c *census) inHome(number int) (state kernelThread) {
	const size = int(unsafe.Sizeof(state))
	_, _ = c.homes.ReadAt(unsafe.Slice((*byte)(unsafe.Pointer(&state)), size), int64(number*size)) // every door has a home
	return state
}

// again reads the present state of a task of the census. If the task is gone, that is zero or another's.
func (c *census) again(task uint64) (state kernelThread) {
	if number := slices.IndexFunc(c.before[:], func(door kernelDoor) bool { return door.Task == task }); number >= 0 {
		return c.inHome(number)
	}
	_ = c.hooks.Maps[kernelMapHomeless].Lookup(task, &state)
	return state
}
