//go:build linux

package ebpf

import (
	"os"
	"slices"

	"lull/bpf"
)

// mostServersDeep is how many servers in a row a survey follows open calls into.
const mostServersDeep = 4

// survey takes up the requests and calls that watched processes had open before, and watches the servers at the other ends
// of those calls. No wake-up would ever lead to one that is stuck.
func (s *source) survey() error {
	for distance := uint8(1); ; distance++ {
		ends, err := s.hooks.Survey()
		if err != nil || distance > mostServersDeep {
			return err
		}
		called := map[uint32]bool{}
		for _, end := range ends {
			called[end.Id] = called[end.Id] || isClient(uint8(end.Role))
		}
		var pids []int
		for _, end := range ends {
			if pid := int(end.Pid); end.Role == uint32(bpf.KernelConnectionRoleROLE_SERVER) && called[end.Id] && pid != 0 && pid != os.Getpid() {
				pids = append(pids, pid)
			}
		}
		slices.Sort(pids)
		if pids = slices.Compact(pids); len(pids) == 0 {
			return nil
		}
		if _, err := s.hooks.Adopt(pids[:min(len(pids), mostOutsiders)], distance); err != nil {
			return err
		}
	}
}
