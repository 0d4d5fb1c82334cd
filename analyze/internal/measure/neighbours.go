package measure

import (
	"slices"

	"lull/analyze/cause"
	"lull/analyze/internal/index"
	"lull/analyze/internal/ledger"
	"lull/analyze/internal/path"
	"lull/analyze/internal/threshold"
	"lull/recording"
)

// IsStranger reports whether a party is a program that is no part of the workload.
func IsStranger(party index.Party) bool { return party.Outside && !party.Kernel && party.Name != "" }

// servers finds the programs that do a part of the workload's work. A hop of another
// kind, such as a kernel lock or the journal, may as well lead to a mere neighbour.
func servers(stacks []ledger.Stack) map[string]bool {
	messages := []string{path.HopSocket, path.HopPipe, path.HopFUSE, path.HopChild, path.HopFutex}
	names := map[string]bool{}
	for _, stack := range stacks {
		if stack.End == nil {
			continue
		}
		for link := stack.End.Chain; link != nil; link = link.Before {
			if link.Role == recording.RoleOutsider && slices.Contains(messages, link.Hop) {
				names[link.Name] = true
			}
		}
	}
	return names
}

// Serves reports whether the workload waits for a process, which is then no mere neighbour.
func Serves(s *Side, party index.Party) bool {
	if IsStranger(party) && s.Servers[party.Name] {
		return true
	}
	return s.Wakers[party] > s.Ahead[party]/4
}

// Strangers sums the reads and writes that other programs are known to have issued to a disk.
func Strangers(s *Side, d *Disk) (total requestSum) {
	for kind, sum := range s.Requests {
		if d.Took(kind) && kind.Op <= recording.OpWrite && IsStranger(kind.Issuer) && !Serves(s, kind.Issuer) {
			total = total.plus(sum, 1)
		}
	}
	return total
}

// Unseen sums the requests of some kinds to a disk that fell between the budget's windows, and so may be anyone's.
func Unseen(s *Side, d *Disk, ops ...recording.Op) (total requestSum) {
	coverage, _ := Coverage(s)
	for kind, sum := range s.Requests {
		if coverage < 1 && d.Took(kind) && slices.Contains(ops, kind.Op) && kind.Issuer.Name == "" {
			total = total.plus(sum, 1)
		}
	}
	return total
}

// OthersWrote judges writes whose owner is not known. They are a neighbour's only if the workload wrote far less.
func OthersWrote(s *Side, d *Disk) bool {
	return d.Writes.Bytes > threshold.Sizeable+10*max(s.Activity.DiskWritten, s.Activity.Written) && s.Share(cause.Sync) < threshold.Noticeable
}

// A Rival is another program that uses a disk, with the bytes that it moved there.
type Rival struct {
	Name, Cgroup  string
	Read, Written float64
}

// RivalOn returns nil unless a stranger of that name used the disk for most of the time.
func RivalOn(s *Side, d *Disk, name string) *Rival {
	rival := &Rival{Name: name}
	for kind, sum := range s.Requests {
		if !d.Took(kind) || kind.Issuer != (index.Party{Name: name, Outside: true}) {
			continue
		}
		if kind.Op == recording.OpRead {
			rival.Read += sum.Bytes
		} else {
			rival.Written += sum.Bytes
		}
	}
	var present float64
	for _, device := range d.tracedAs {
		present += s.Presence[DiskUser{device, name}]
	}
	if present < s.Wall/2 {
		return nil
	}
	for _, thread := range s.Run.Threads {
		if thread.Outside && thread.Program() == name && thread.Cgroup != "" {
			rival.Cgroup = thread.Cgroup
		}
	}
	return rival
}
