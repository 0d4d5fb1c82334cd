// Package workload counts the bytes that a workload moved, alike for the analysis and for those who watch it as it runs.
package workload

import "lull/recording"

// Transferred counts reads and writes at one level as one amount. A copy reads and writes each byte, and counts once.
func Transferred[N uint64 | float64](read, written N) N { return max(read, written) }

// BytesMoved counts what a thread moved. System calls miss mapped files and rings,
// and storage misses what the cache served, so the level that saw more is taken.
func BytesMoved(a recording.Activity) uint64 {
	return max(Transferred(a.ReadBytes, a.WriteBytes), Transferred(a.DiskRead, a.DiskWritten))
}
