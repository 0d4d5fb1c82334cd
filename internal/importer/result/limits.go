package result

// The limits on what is read. docs/importing.md states them.
const (
	maxMeasurements = 20_000
	MaxProfiles     = 256
	MaxRemarks      = 100  // notes or settings of a run; further ones are left out
	maxSeconds      = 6e8  // of all phases, or of one profile; a recording holds 20 years
	maxFigure       = 1e21 // any amount or rate

	MaxStackDepth = 16_384
	MaxStacks     = 2_000_000
	// maxTableBytes bounds the estimated memory of all profiles' frames and stacks.
	// With its garbage, that much fits in the heap that 2 GB of address space leave.
	maxTableBytes = 320 << 20
)
