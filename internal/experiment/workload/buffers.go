//go:build linux

package workload

import (
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"

	"lull/internal/text/units"
)

// compressionWindow is the most that a file system or a device is taken to compress at once.
const compressionWindow = 1 << 20

// buffers hold one thread's blocks, aligned for direct I/O. Written blocks come
// from a ring of random bytes, so that they do not compress, and each 4 KiB
// carries a new serial number, so that they do not deduplicate.
type buffers struct {
	mapping   []byte
	memory    []byte // the part of the mapping that is used
	blockSize int64
	forWrites bool
	// turns holds, for each slot of the queue, which of its blocks is next.
	turns  []int64
	ring   int64
	serial uint64
}

func newBuffers(blockSize int64, slots int, forWrites bool) (*buffers, error) {
	b := &buffers{blockSize: blockSize, forWrites: forWrites, turns: make([]int64, slots), ring: 1}
	if forWrites {
		b.ring = 1 + (compressionWindow-1)/blockSize
	}
	size := blockSize * b.ring * int64(slots)
	var err error
	if b.mapping, b.memory, err = allocate(int(size)); err != nil {
		return nil, fmt.Errorf("cannot get %s for buffers: %w", units.Size(float64(size)), err)
	}
	if forWrites {
		rand.Read(b.memory)
		b.serial = binary.LittleEndian.Uint64(b.memory)
	}
	return b, nil
}

// allocate returns resident memory, in huge pages if it is large and the kernel has them. Otherwise
// the luck of where its pages lie decides into how many segments and requests a direct transfer is split.
func allocate(size int) (mapping, memory []byte, err error) {
	const hugePage, worthIt = 2 << 20, 256 << 10
	slack := 0
	if size >= worthIt {
		slack = 2 * hugePage // to align both ends
	}
	mapping, err = unix.Mmap(-1, 0, size+slack, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return nil, nil, err
	}
	memory = mapping
	if slack > 0 {
		_ = unix.Madvise(mapping, unix.MADV_HUGEPAGE) // small pages work too
		memory = mapping[-uintptr(unsafe.Pointer(&mapping[0]))%hugePage:]
	}
	clear(memory[:size])
	return mapping, memory[:size], nil
}

func (b *buffers) free() { _ = unix.Munmap(b.mapping) }

// next returns a block for a slot whose last request has finished.
func (b *buffers) next(slot int, length int64) []byte {
	start := (int64(slot)*b.ring + b.turns[slot]) * b.blockSize
	block := b.memory[start : start+length]
	if !b.forWrites {
		return block
	}
	if b.turns[slot]++; b.turns[slot] == b.ring {
		b.turns[slot] = 0
	}
	for at := 0; at+8 <= len(block); at += smallBlock {
		b.serial++
		binary.LittleEndian.PutUint64(block[at:], b.serial*0x9e3779b97f4a7c15)
	}
	return block
}

// A charStream moves a block a character at a time. Its calls are not inlined, as putc and getc are not.
type charStream struct {
	block []byte
	at    int
	sum   byte
}

//go:noinline
func (s *charStream) put(c byte) {
	s.block[s.at] = c
	s.at++
}

//go:noinline
func (s *charStream) get() byte {
	s.at++
	return s.block[s.at-1]
}

func (s *charStream) produce(block []byte) {
	s.block, s.at = block, 0
	for _, c := range block {
		s.put(c)
	}
}

func (s *charStream) consume(block []byte) {
	s.block, s.at = block, 0
	for range block {
		s.sum += s.get()
	}
}
