package analyze

import (
	"lull/analyze/internal/functions"
	"lull/analyze/internal/ledger"
)

// Function returns the row of Report.Functions that the stack's time would make alone.
func (s *StackTime) Function() Function {
	alone := ledger.Stack{Cause: s.Cause, Process: s.Process, Frames: s.Frames, Seconds: 1}
	if s.End != nil {
		alone.Cause, alone.Frames = s.End.Cause, s.End.Frames
	}
	_, rows := functions.Of(functions.Whole([]ledger.Stack{alone}, 1), 0)
	return newFunction(rows[0])
}
