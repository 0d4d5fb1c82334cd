//go:build linux

package bpf

import (
	"errors"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/btf"

	"lull/recording"
)

// An Inode is where the kernel had a file's inode, and what must still be found there.
type Inode struct {
	Address, Number uint64
	Device          uint32
}

// A Layout describes up to recording.MostExtents of the extents that a file system has in memory. It is zero if none is known.
type Layout struct {
	// Extents counts the runs of blocks that are apart on the device.
	Extents uint64
	// These are in bytes.
	Mapped, Unwritten uint64
}

// Extents reads layouts on ext4 and XFS. It is an object of its own, since it leans on their internals, and the tier can do without it.
type Extents struct{ objects extentsObjects }

func loadExtentReader(types *btf.Cache) (*Extents, error) {
	var e Extents
	if err := loadExtentsObjects(&e.objects, &ebpf.CollectionOptions{Cache: types}); err != nil {
		return nil, err
	}
	return &e, nil
}

// Close accepts nil.
func (e *Extents) Close() error {
	if e == nil {
		return nil
	}
	return e.objects.Close()
}

// Read touches no file and waits for nothing.
func (e *Extents) Read(inode Inode) (Layout, error) {
	state, read := e.objects.Layout, extentsLayout{Inode: inode.Address, Number: inode.Number, Device: inode.Device}
	step, err := uint32(extentsLayoutStepLAYOUT_MORE), state.Set(&read)
	// Holes and extents that adjoin take steps too.
	const mostRuns = 4 * recording.MostExtents / 128
	for run := 0; err == nil && step == uint32(extentsLayoutStepLAYOUT_MORE) && read.Extents < recording.MostExtents && run < mostRuns; run++ {
		step, err = e.objects.ReadLayout.Run(nil)
		err = errors.Join(err, state.Get(&read))
	}
	if err != nil || step == uint32(extentsLayoutStepLAYOUT_UNKNOWN) {
		return Layout{}, err
	}
	return Layout{read.Extents, read.Mapped << read.BlockBits, read.Unwritten << read.BlockBits}, nil
}
