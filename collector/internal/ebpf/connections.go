//go:build linux

package ebpf

import (
	"cmp"
	"errors"
	"fmt"
	"sync/atomic"
	"unsafe"

	"github.com/cilium/ebpf"
	"golang.org/x/sys/unix"

	"lull/bpf"
)

// oneWayTurns is ONE_WAY_TURNS of the BPF side.
const oneWayTurns = 8

// connections reads the tables of bpf/connections.h.
type connections struct {
	hooks  *bpf.Hooks
	window uint32
	// memory is the array, once there is a connection in it.
	memory []bpf.KernelConnection
	more   table[uint64, bpf.KernelConnection]
	reaped uint32
	// open holds copies of those that had a request open at the last cut.
	open []openConnection
}

type openConnection struct {
	bpf.KernelConnection
	// original is nil for one of the table.
	original *bpf.KernelConnection
}

func (c *connections) take(cut uint64) error {
	var used, kept uint32
	c.open = c.open[:0]
	if err := errors.Join(c.hooks.Variables[bpf.KernelVarAnyConnection].Get(&used), c.hooks.Variables[bpf.KernelVarMoreKept].Get(&kept)); err != nil || used == 0 {
		return err
	}
	if c.memory == nil {
		array := c.hooks.Maps[bpf.KernelMapConnections]
		memory, err := unix.Mmap(array.FD(), 0, int(array.MaxEntries()*array.ValueSize()), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
		if err != nil {
			return fmt.Errorf("mapping the table of connections: %w", err)
		}
		c.memory = unsafe.Slice((*bpf.KernelConnection)(unsafe.Pointer(&memory[0])), len(memory)/connectionBytes)
	}
	var failure error
	add := func(entry, original *bpf.KernelConnection) {
		switch found := (openConnection{*entry, original}); {
		case found.Window != uint16(c.window):
			failure = cmp.Or(failure, c.forget(&found))
		case found.Began != 0 && found.Began < cut && found.Turns < oneWayTurns:
			c.open = append(c.open, found)
		}
	}
	for i := range c.memory {
		if c.memory[i].Began != 0 {
			add(&c.memory[i], &c.memory[i])
		}
	}
	if kept == c.reaped {
		c.more = table[uint64, bpf.KernelConnection]{} // its memory is large, and seldom needed
		return nil
	}
	err := c.more.fill(c.hooks.Maps[bpf.KernelMapMoreConnections].BatchLookup)
	for i := range c.more.values {
		add(&c.more.values[i], nil)
	}
	return cmp.Or(err, failure)
}

const connectionBytes = int(unsafe.Sizeof(bpf.KernelConnection{}))

// describe asks the kernel for the rest of an open request. It forgets one that is open no more.
func (c *connections) describe(found *openConnection) (described bpf.KernelRequestEvent, open bool, err error) {
	var unread uint64
	if found.Taken == 0 && !isClient(found.Role) {
		unread = 1
	}
	result, err := c.hooks.Programs[bpf.KernelProgDescribeRequest].Run(&ebpf.RunOptions{Context: [4]uint64{found.Sock, uint64(found.Inode), uint64(found.Role), unread}})
	if err != nil {
		return described, false, fmt.Errorf("asking after a connection: %w", err)
	}
	if result == 0 {
		return described, false, c.forget(found)
	}
	err = c.hooks.Variables[bpf.KernelVarDescribedRequest].Get(&described)
	described.Connection = found.KernelConnection
	return described, true, err
}

// forget leaves alone a connection that has moved on since it was copied.
func (c *connections) forget(found *openConnection) error {
	if original := found.original; original != nil {
		if atomic.LoadUint64(&original.Taken) == found.Taken && atomic.CompareAndSwapUint64(&original.Began, found.Began, 0) {
			atomic.StoreUint64(&original.Taken, 0)
		}
		return nil
	}
	var now bpf.KernelConnection
	more := c.hooks.Maps[bpf.KernelMapMoreConnections]
	if more.Lookup(found.Sock, &now) != nil || now != found.KernelConnection || more.Delete(found.Sock) != nil {
		return nil
	}
	c.reaped++
	return c.hooks.Variables[bpf.KernelVarMoreReaped].Set(c.reaped)
}

func (c *connections) close() error {
	if c.memory == nil {
		return nil
	}
	return unix.Munmap(unsafe.Slice((*byte)(unsafe.Pointer(&c.memory[0])), len(c.memory)*connectionBytes))
}

func isClient(role uint8) bool { return role == uint8(bpf.KernelConnectionRoleROLE_CLIENT) }
