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
