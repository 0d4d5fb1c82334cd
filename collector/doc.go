// Package collector starts or attaches to a workload, drives the best tier and
// the machine's samplers while it runs, and returns the recording. It works on Linux only.
package collector
