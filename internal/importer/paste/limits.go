package paste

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

	MaxLineBytes    = 4 << 20
	MaxSkippedBytes = 16 << 20
	MaxSkippedLines = 500_000
)

// ErrTooLarge is wrapped by the error for an input that passes a limit.
var ErrTooLarge = errors.New("input too large")

func TooLarge(limit int64, what string) error {
	return fmt.Errorf("%w: more than %d %s", ErrTooLarge, limit, what)
}

// A binaryCount tells binary data from text with a stray control character.
type binaryCount struct{ read, controls int }

// add counts the controls that no terminal log holds. They are 8% of random bytes.
func (b *binaryCount) add(line string) error {
	const fewest, oneIn = 16, 25
	for i := range len(line) {
		if c := line[i]; c > 0 && c < '\a' || c > 0x0f && c < ' ' && c != 0x1b {
			b.controls++
		}
	}
	if b.controls >= fewest && b.controls*oneIn > b.read+len(line) {
		return fmt.Errorf("binary data: %w", ErrUnknownFormat)
	}
	return nil
}
