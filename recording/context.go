package recording

import "slices"

// A Setting is one fact about the machine or the workload's surroundings.
// Two runs' settings are matched by Scope and Name, so Scope holds a role and
// never a device's name or a path.
type Setting struct {
	// Scope is "" for the machine, "process", "cgroup", "files", "overlay", or a Device's Role.
	Scope string `json:"scope,omitempty"`
	// Name is the kernel's own name, such as "read_ahead_kb".
	Name  string `json:"name"`
	Value string `json:"value"`
	// Owner names the device or cgroup for a reader, such as "nvme0n1".
	Owner string `json:"owner,omitempty"`
	// Path is the file to which a value can be written, if there is one.
	Path string `json:"path,omitempty"`
}

// A Device is a whole block device that the workload used, or one beneath such a device.
type Device struct {
	Name   string `json:"name"`   // as in /proc/diskstats
	Number string `json:"number"` // "major:minor"
	// Role is stable between runs: "disk" for the device that the workload used
	// most, then "disk2"; "disk/lower" for the one beneath "disk", and so on.
	Role string `json:"role"`
	// Lower names the devices directly beneath this one.
	Lower []string `json:"lower,omitempty"`
	// VolatileCache is true if the device acknowledges writes before they are durable.
	VolatileCache bool `json:"volatile_cache,omitempty"`
	// Kind says what a layer of a stack is: "loop", "lvm", "crypt", "multipath", "dm", or an md level such as "raid1".
	Kind string `json:"kind,omitempty"`
	// Alias is the name under /dev/mapper.
	Alias Name `json:"alias,omitempty"`
	// NoRequests is true if the device takes bios and makes no requests of them, as dm and md do.
	NoRequests bool `json:"no_requests,omitempty"`
}

// An Outsider is the surroundings of a process outside the workload. Its devices have roles of their own.
type Outsider struct {
	PID int `json:"pid"`
	// Host is as in a Thread, and Others are further processes there that have the same surroundings.
	Host     Name      `json:"host,omitempty"`
	Others   []int     `json:"others,omitempty"`
	Settings []Setting `json:"settings,omitempty"`
	Devices  []Device  `json:"devices,omitempty"`
	Limits   []Limit   `json:"limits,omitempty"`
}

// Has reports whether it describes a process of its machine.
func (o *Outsider) Has(pid int) bool { return o.PID == pid || slices.Contains(o.Others, pid) }

// ThreadsOf returns the threads that an Outsider describes.
func (r *Run) ThreadsOf(o *Outsider) (ids []ThreadID) {
	for id := range r.Threads {
		if thread := &r.Threads[id]; thread.Outside && thread.Host == o.Host && o.Has(thread.PID) {
			ids = append(ids, ThreadID(id))
		}
	}
	return ids
}

// A Resource is what a Limit bounds. It fixes the unit of the limit's amount.
type Resource string

// The resources that a cgroup can limit.
const (
	LimitCPU        Resource = "cpu"         // CPUs: quota over period
	LimitMemory     Resource = "memory"      // bytes
	LimitReadBytes  Resource = "read-bytes"  // per second
	LimitWriteBytes Resource = "write-bytes" // per second
	LimitReadOps    Resource = "read-ops"    // per second
	LimitWriteOps   Resource = "write-ops"   // per second
)

// A Limit is a bound on a cgroup of the workload, or on an ancestor of one.
// A limit that changes during a run is listed once for each value.
type Limit struct {
	Resource Resource `json:"resource"`
	Amount   float64  `json:"amount"`
	// Group is the cgroup's folder, which is also the Of of its counters.
	Group string `json:"group"`
	// Name is the file in that folder, such as "cpu.cfs_quota_us", and Value its text.
	Name  string `json:"name"`
	Value string `json:"value"`
	// Device is the name of the disk that an I/O limit applies to.
	Device string `json:"device,omitempty"`
}
