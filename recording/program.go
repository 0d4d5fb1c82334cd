package recording

import "time"

// A Program is the surroundings of a process during a stretch of time. Its lists are never changed once it is made.
type Program struct {
	// Outsider has a PID of 0 if it stands for the short-lived processes of a name and a cgroup.
	Outsider
	// Process is "" for the machine's own settings.
	Process Name `json:"process,omitempty"`
	Cgroup  Name `json:"cgroup,omitempty"`
	Listens bool `json:"listens,omitempty"`
	// To is zero if it still held when the run ended.
	From time.Time `json:"from"`
	To   time.Time `json:"to,omitzero"`
}
