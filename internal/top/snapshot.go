// Package top says once a second which processes lose time, and to what.
//
// It is a view of package live's windows. Their cheap figures find the processes that run, are held up or have requests open.
// Only those are picked out and explained (table.go), so a process that waits for work costs next to nothing.
package top

import (
	"time"

	"lull/analyze"
	"lull/recording"
)

// A Snapshot is one refresh, and a line of lull top --json. Nothing changes it once it is made.
type Snapshot struct {
	Schema int            `json:"schema"`
	Time   time.Time      `json:"time"`
	Tier   recording.Tier `json:"tier"`
	// From is set for a window of the history, which then ends at Time. Caveats say what that lacks.
	From    time.Time `json:"from,omitzero"`
	Caveats []string  `json:"caveats,omitempty"`
	// ByDaemon is true if a daemon recorded it.
	ByDaemon bool    `json:"by_daemon,omitempty"`
	Machine  Machine `json:"machine"`
	// Rows come with the most time lost first, and the dormant last.
	Rows []Row `json:"rows"`
	// Unlisted counts those that were busy, and for which there was no room.
	Unlisted int `json:"unlisted,omitempty"`
	// Missed counts what the recorder could not keep in the time of the rows, by kind.
	Missed map[string]float64 `json:"missed,omitempty"`
	// Quiet holds those that work, but lose too little to be listed. They serve as a baseline.
	Quiet []Row `json:"-"`
}

// A Row is a process, a unit, a container, the processes of a server, or the short-lived processes of one name, over the last few seconds.
type Row struct {
	// Key is the same from one Snapshot to the next. For a unit or a container it equals Unit.
	Key  string `json:"-"`
	Name string `json:"name"`
	// PID and Cgroup are those of its busiest process, and Unit is that one's service or container.
	PID    int    `json:"pid"`
	Cgroup string `json:"cgroup"`
	Unit   string `json:"unit,omitempty"`

	Split
	// Throughput is in WorkUnits a second. It is 0 where nothing can be counted.
	Throughput float64 `json:"throughput"`
	WorkUnit   string  `json:"work_unit"`
	// Requests is set if those on sockets are its work.
	Requests *Requests `json:"requests,omitempty"`
	// Roots come largest first, but those of lost time before the rest.
	Roots []analyze.Root `json:"roots"`

	// Dormant is true if it neither ran nor had a device or a client waiting, as a process does that stands by for a lock.
	Dormant bool `json:"dormant,omitempty"`

	Report    *analyze.Report      `json:"-"`
	Recording *recording.Recording `json:"-"`
}

// A Split holds shares of the wall time. The rest was spent waiting for work, or by choice.
type Split struct {
	Running float64 `json:"running"`
	// Lost is the time in which it had work and was kept from it. Ready is the part of that spent waiting for a CPU.
	Lost  float64 `json:"lost"`
	Ready float64 `json:"ready"`
	// RequestsLose is the seconds that a server's requests lose in a second, which is the mean number of them that wait.
	// Where more than one is open, its shares are of their time.
	RequestsLose float64 `json:"requests_lose,omitempty"`
}

// Requests is the part of [analyze.Requests] that a row shows.
type Requests struct {
	Role    string  `json:"role"`
	Mean    float64 `json:"mean_latency"`
	Open    float64 `json:"open"`
	Waiting float64 `json:"waiting"`
	Oldest  float64 `json:"oldest,omitempty"`
	Dormant float64 `json:"dormant,omitempty"`
}

// Machine holds shares of the last slice, or of a whole window of the history.
type Machine struct {
	CPUs int `json:"cpus"`
	// These are of all CPUs' time. System includes interrupts.
	User   float64 `json:"user"`
	System float64 `json:"system"`
	IOWait float64 `json:"iowait"`
	Steal  float64 `json:"steal"`
	// BusiestCPU is the use of that one CPU.
	BusiestCPU float64 `json:"busiest_cpu"`
	// Pressure is the time in which some task stalled on "cpu", "io" or "memory". It is empty on a kernel without PSI.
	Pressure map[string]float64 `json:"pressure"`
	// Disks holds those with traffic, busiest first.
	Disks []Disk `json:"disks"`
}

// A Disk is one device's traffic, in bytes a second.
type Disk struct {
	Name    string  `json:"name"`
	Busy    float64 `json:"busy"`
	Read    float64 `json:"read_bytes_per_second"`
	Written float64 `json:"write_bytes_per_second"`
}
