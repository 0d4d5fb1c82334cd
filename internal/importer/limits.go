package importer

import (
	"errors"
	"fmt"
)

// The limits on an input. docs/importing.md states them.
const (
	maxInputBytes = 16 << 30
	// Past freeExpansion bytes, gzip may not expand more than maxExpansion times.
	// Its own ceiling is about 1000.
	freeExpansion = 64 << 20
	maxExpansion  = 400

	maxLineBytes    = 4 << 20
	maxSkippedBytes = 16 << 20
	maxSkippedLines = 500_000

	maxMeasurements = 20_000
	maxProfiles     = 256
	maxRemarks      = 100  // notes or settings of a run; further ones are left out
	maxSeconds      = 6e8  // of all phases, or of one profile; a recording holds 20 years
	maxFigure       = 1e21 // any amount or rate

	maxStackDepth = 16_384
	maxStacks     = 2_000_000
	// maxTableBytes bounds the estimated memory of all profiles' frames and stacks.
	maxTableBytes = 512 << 20

	maxJSONBytes    = 64 << 20
	maxJSONJobs     = 20_000
	maxPprofBytes   = 64 << 20
	maxPprofEntries = 4_000_000
)

// ErrTooLarge is wrapped by the error for an input that passes a limit.
var ErrTooLarge = errors.New("input too large")

func tooLarge(limit int64, what string) error {
	return fmt.Errorf("%w: more than %d %s", ErrTooLarge, limit, what)
}

// An allowance bounds the text that belongs to no format, which is the slowest to read.
type allowance struct{ lines, bytes int }

func (a *allowance) spend(length int) error {
	a.lines++
	a.bytes += length
	if a.lines > maxSkippedLines {
		return tooLarge(maxSkippedLines, "lines in no known format")
	}
	if a.bytes > maxSkippedBytes {
		return tooLarge(maxSkippedBytes>>20, "MiB of text in no known format")
	}
	return nil
}
