package wording

import (
	"lull/analyze/cause"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/roots"
	"lull/analyze/internal/tally"
)

var diskPrepositions = map[cause.Cause]string{cause.Read: " from ", cause.Write: " to ", cause.Sync: " on "}

// rootDisk is onDisk for a root. The disk of a server in the kernel is known only by the requests that it issued.
func rootDisk(s *measure.Side, r *roots.Root) string {
	server := r.KernelServer()
	if server == "" {
		return onDisk(s, r.Cause)
	}
	seconds := map[string]float64{}
	for kind, sum := range s.Requests {
		if kind.Issuer.Kernel && kind.Issuer.Name == server {
			seconds[kind.Device] += sum.Seconds
		}
	}
	if len(seconds) == 0 || diskPrepositions[r.Cause] == "" {
		return ""
	}
	return diskPrepositions[r.Cause] + tally.Ranked(seconds)[0]
}
