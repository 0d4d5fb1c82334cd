// Package probe runs the workloads of a ladder, on Linux. Package ladder reads their recording.
package probe
