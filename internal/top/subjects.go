//go:build linux

package top

import (
	"cmp"
	"fmt"
	"os"
	"time"

	"lull/internal/locate"
	"lull/internal/text/owner"
	"lull/recording"
)

// shortLife is the age below which a process is over before it can be followed.
const shortLife = 1500 * time.Millisecond

// A process is told by what its copies in all windows of a run have in common.
type process struct {
	pid   int
	start time.Duration
}

func processOf(leader *recording.Thread) process { return process{leader.PID, leader.Start} }

// A subject is what a row is about. It is a process, a unit or a program.
type subject struct {
	process
	unit string
	// program stands for its processes that answer at server or, where that is "", for its short-lived ones.
	program, server string
}

func (s subject) key() string { return cmp.Or(s.unit, fmt.Sprint(s.pid, "/", s.program, s.server)) }

// A directory knows the cgroups of the processes that have been active, and where they serve.
type directory struct {
	// A cgroup is read again in each generation, since a process may move. One that was not asked for in two is forgotten.
	cgroups, earlier map[process]string
	// servers holds the cgroup and the first address at which each has had requests, and ages in the same way.
	servers, earlierServers map[process]string
	// ownUnit is never one row: where Lull runs in a container or a terminal's service, all that the user started is in it too.
	ownUnit string
	// names holds those of containers, by cgroup.
	names map[string]string
}

func newDirectory() *directory {
	return &directory{cgroups: map[process]string{}, servers: map[process]string{}, names: map[string]string{}, ownUnit: owner.Of(locate.CgroupOf(os.Getpid()))}
}

func (d *directory) age() {
	d.earlier, d.cgroups = d.cgroups, map[process]string{}
	d.earlierServers, d.servers = d.servers, map[process]string{}
	clear(d.names)
}

func (d *directory) containerName(cgroup string) string {
	name, known := d.names[cgroup]
	if !known {
		name = locate.ContainerName(cgroup)
		d.names[cgroup] = name
	}
	return name
}

// learn finds the cgroup of a process. One that has ended was in its parent's.
func (d *directory) learn(leader, parent *recording.Thread, now time.Duration) {
	id := processOf(leader)
	switch _, known := d.cgroups[id]; {
	case known && leader.End == 0 && leader.Start > 0 && ageAt(leader, now) < 2*shortLife:
		d.cgroups[id] = locate.CgroupOf(leader.PID) // it may have been seen on its way to its own
	case known:
	case leader.End == 0:
		d.cgroups[id] = locate.CgroupOf(leader.PID)
	case leader.Cgroup != "":
		d.cgroups[id] = leader.Cgroup
	case parent != nil:
		d.learn(parent, nil, now)
		d.cgroups[id] = d.cgroup(parent)
	}
}

func (d *directory) cgroup(leader *recording.Thread) string {
	if cgroup, known := d.cgroups[processOf(leader)]; known {
		return cgroup
	}
	return d.earlier[processOf(leader)]
}

// learnServer takes an address at which a process has a request, or "".
func (d *directory) learnServer(leader *recording.Thread, address recording.Name) {
	if address != "" {
		d.servers[processOf(leader)] = cmp.Or(d.server(leader), fmt.Sprint(" ", d.cgroup(leader), " ", address))
	}
}

func (d *directory) server(leader *recording.Thread) string {
	return cmp.Or(d.servers[processOf(leader)], d.earlierServers[processOf(leader)])
}

// parents finds who started the processes that were born in a window's slice. A birth is a wait of no length that the parent ended.
func parents(window *recording.Run) map[recording.ThreadID]*recording.Thread {
	found, slice := map[recording.ThreadID]*recording.Thread{}, &window.Slices[0]
	for _, t := range slice.Times {
		if t.State == recording.Blocked && t.Wake == recording.WakeTask && t.Duration == 0 && window.Threads[t.Thread].Start >= slice.Start {
			found[t.Thread] = &window.Threads[window.Threads[t.Peer].Leader]
		}
	}
	return found
}
