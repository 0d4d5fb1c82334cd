package recording

import (
	"bytes"
	"errors"
	"fmt"
	"time"
	"unsafe"
)

// The limits of a file. docs/format.md states them.
const (
	maxChunkSize  = 64 << 20
	maxStackDepth = 1 << 16
	maxCPUs       = 1 << 16
	maxTime       = 20 * 365 * 24 * time.Hour

	// Reading may cost freeCost bytes, plus maxExpansion for each byte of the
	// file so far, and never more than maxCost.
	freeCost     = 32 << 20
	maxExpansion = 64
	maxCost      = 4 << 30
)

var (
	errBomb     = fmt.Errorf("the data expands to more than %d times the file's size, which no real recording does", maxExpansion)
	errTooLarge = fmt.Errorf("the recording is over the limit of %d GiB when decoded", maxCost>>30)
	errNoRun    = errors.New("the recording holds no run")
)

func checkChunkSize(size int64) error {
	if size > maxChunkSize {
		return fmt.Errorf("a chunk of %d bytes is over the limit of %d MiB", size, maxChunkSize>>20)
	}
	return nil
}

// A budget bounds the memory and time of reading by the size of the file. The
// writer keeps the same account, so that it writes nothing that Read refuses.
type budget struct {
	fileSize int64
	cost     int64
}

// spend is called before the memory is taken.
func (b *budget) spend(cost int64) error {
	if b.cost+cost > maxCost {
		return errTooLarge
	}
	if b.shortfall(cost) > 0 {
		return errBomb
	}
	b.cost += cost
	return nil
}

// shortfall returns by how many bytes the file must grow to afford cost.
func (b *budget) shortfall(cost int64) int64 {
	return max(0, (b.cost+cost-freeCost+maxExpansion-1)/maxExpansion-b.fileSize)
}

// costOf returns the memory that count values take. A type that has grown keeps the size that earlier files were written to afford.
func costOf[T any](count int) int64 {
	var value T
	size := int64(unsafe.Sizeof(value))
	switch any(&value).(type) {
	case *RequestTotal:
		size = 24
	case *Frame, *RequestSpan:
		size = 40
	case *Object:
		size = 64
	case *Thread:
		size = 96
	case *Slice:
		size = 328
	}
	return int64(count) * size
}

// infoCost bounds the memory that parsing takes: a comma can start a whole
// Phase, in a list that is copied as it grows.
func infoCost(text []byte) int64 {
	return costOf[Run](1) + 2*costOf[Phase](bytes.Count(text, []byte{','}))
}
