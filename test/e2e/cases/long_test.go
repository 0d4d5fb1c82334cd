//go:build linux && long

package cases

import "testing"

// TestLongCases runs the rows that the tables mark as long.
func TestLongCases(t *testing.T) {
	t.Run("CPU", TestCPU)
	t.Run("InGuests", TestInGuests)
	t.Run("Limits", TestLimits)
	t.Run("LowerTiers", TestLowerTiers)
	t.Run("OtherPrograms", TestOtherPrograms)
	t.Run("PostgreSQL", TestPostgreSQL)
	t.Run("Reads", TestReads)
	t.Run("Roots", TestRoots)
	t.Run("ThreadsAndChildren", TestThreadsAndChildren)
	t.Run("Writes", TestWrites)
}
