// Package tunable is the fixed list of settings that Lull may advise writing, or write itself.
// None of them risks data or a process. What is not listed is never written: write_cache, for
// one, only stops the kernel's flushes.
package tunable

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// A Place is a kind of owner of settings.
type Place int

// The places. A setting may be in several.
const (
	Queue Place = 1 << iota
	BackingDevice
	Cgroup
	Process
	Machine
)

// Affinity is the one setting that is no file.
const Affinity = "cpus_allowed_list"

type rule struct {
	places Place
	form   form
	// safe is nil if every value of the form is.
	safe func(proposed, present string) error
}

type form struct {
	pattern *regexp.Regexp
	example string
}

func formOf(pattern, example string) form {
	return form{regexp.MustCompile(`^(?:` + pattern + `)$`), example}
}

var (
	number   = formOf(`\d+`, "a whole number")
	choice   = formOf(`[a-z][a-z0-9_+-]*`, "one of the words that the file lists")
	memory   = formOf(`-1|max|\d+[kKmMgGtT]?`, "a size such as 512M")
	throttle = formOf(`\d+:\d+ \d+`, "a device and an amount, such as '8:0 1000'")
)

var rules = map[string]rule{
	"read_ahead_kb":  {Queue | BackingDevice, number, nil},
	"scheduler":      {Queue, choice, nil},
	"nr_requests":    {Queue, number, nil},
	"max_sectors_kb": {Queue, number, failsPaths},
	"wbt_lat_usec":   {Queue, formOf(`-1|\d+`, "a whole number"), nil},
	"nomerges":       {Queue, number, nil},
	"rq_affinity":    {Queue, number, nil},

	"min_ratio":    {BackingDevice, number, nil},
	"max_ratio":    {BackingDevice, number, positive},
	"max_bytes":    {BackingDevice, number, positive},
	"strict_limit": {BackingDevice, number, nil},

	"cpu.cfs_quota_us":                 {Cgroup, formOf(`-1|\d+`, "microseconds, or -1"), nil},
	"cpu.cfs_period_us":                {Cgroup, number, nil},
	"cpu.max":                          {Cgroup, formOf(`(max|\d+)( \d+)?`, "a quota and a period, such as '50000 100000', or max"), nil},
	"cpu.shares":                       {Cgroup, number, nil},
	"cpu.weight":                       {Cgroup, number, nil},
	"io.weight":                        {Cgroup, number, nil},
	"io.max":                           {Cgroup, formOf(`\d+:\d+( [rw](bps|iops)=(max|\d+))+`, "a device and limits, such as '8:0 riops=max'"), nil},
	"blkio.throttle.read_bps_device":   {Cgroup, throttle, nil},
	"blkio.throttle.write_bps_device":  {Cgroup, throttle, nil},
	"blkio.throttle.read_iops_device":  {Cgroup, throttle, nil},
	"blkio.throttle.write_iops_device": {Cgroup, throttle, nil},
	"memory.limit_in_bytes":            {Cgroup, memory, higher},
	"memory.max":                       {Cgroup, memory, higher},
	"memory.high":                      {Cgroup, memory, higher},

	Affinity: {Process, formOf(`\d{1,4}(-\d{1,4})?(,\d{1,4}(-\d{1,4})?)*`, "a list of CPUs, such as 0-3,8"), nil},

	"transparent_hugepage/enabled": {Machine, choice, nil},
	"transparent_hugepage/defrag":  {Machine, choice, nil},
	"vm.swappiness":                {Machine, number, nil},
	// Of each pair, the one that is not in use reads 0. Writing that is refused, or throttles every writer.
	"vm.dirty_ratio":            {Machine, number, positive},
	"vm.dirty_bytes":            {Machine, number, positive},
	"vm.dirty_background_ratio": {Machine, number, positive},
	"vm.dirty_background_bytes": {Machine, number, positive},
}

// ErrUnlisted is the error for a setting that is not on the list.
var ErrUnlisted = errors.New("it is not on the list of settings that Lull may write")

// In reports whether a setting is listed for a place.
func In(name string, place Place) bool { return rules[name].places&place != 0 }

// Check says why a value, as the kernel takes it, may not replace the present one. It returns nil if it may.
func Check(name, proposed, present string) error {
	switch r, listed := rules[name]; {
	case !listed:
		return ErrUnlisted
	case !r.form.pattern.MatchString(proposed):
		return fmt.Errorf("it takes %s, and not %q", r.form.example, proposed)
	case r.safe != nil:
		return r.safe(proposed, present)
	}
	return nil
}

// residues say what stays of a write to a setting once its old value has been written back. Such a setting may be advised, but not tried.
var residues = map[string]string{
	"wbt_lat_usec":                 "after any write the kernel no longer turns it on and off with the scheduler",
	"transparent_hugepage/enabled": "a write makes the kernel choose vm.min_free_kbytes anew, and programs keep the huge pages that they get",
}

// Irreversible is the error for a setting that is not tried, for a reason.
func Irreversible(reason string) error {
	return errors.New("it cannot be put back whole, since " + reason)
}

// CheckReversible fails for a setting that cannot be put back whole on any machine.
func CheckReversible(name string) error {
	if reason, found := residues[name]; found {
		return Irreversible(reason)
	}
	return nil
}

// failsPaths refuses every size. A path rejects a request that its multipath device built to a larger size than its own.
func failsPaths(_, _ string) error {
	return Irreversible("the kernel keeps any value that is written as a limit of the user's, and a change can fail the paths of a multipath device")
}

func positive(proposed, _ string) error {
	if strings.Trim(proposed, "0") == "" {
		return errors.New("0 would hold back every writer")
	}
	return nil
}

func higher(proposed, present string) error {
	if Bytes(proposed) > Bytes(present) {
		return nil
	}
	return errors.New("a memory limit is only ever raised, since a lower one can get a process killed")
}

// Bytes reads a memory limit. It is infinite for no limit, and NaN for what the kernel might read otherwise.
func Bytes(limit string) float64 {
	if limit == "max" || limit == "-1" {
		return math.Inf(1)
	}
	digits := strings.TrimRight(limit, "kKmMgGtT")
	amount, err := strconv.ParseFloat(digits, 64)
	if suffix := strings.ToUpper(limit[len(digits):]); suffix != "" {
		amount = math.Ldexp(amount, 10*(1+strings.Index("KMGT", suffix)))
	}
	// The kernel takes a leading 0 for octal, and wraps around at 2^64.
	if err != nil || len(digits) > 1 && digits[0] == '0' || amount >= 1<<64 {
		return math.NaN()
	}
	return amount
}

// PerDevice reports whether a setting's values start with a device's number, of which its file has a line for each.
func PerDevice(name string) bool {
	return name == "io.max" || strings.HasPrefix(name, "blkio.throttle.")
}

// Lifted returns the value that lifts a limit, for a device if it has one for each. It is "" for what is no limit.
func Lifted(name, device string) string {
	switch {
	case name == "io.max":
		return device + " rbps=max wbps=max riops=max wiops=max"
	case PerDevice(name):
		return device + " 0"
	}
	return map[string]string{
		"cpu.max": "max", "cpu.cfs_quota_us": "-1", "memory.max": "max", "memory.high": "max", "memory.limit_in_bytes": "-1", "max_ratio": "100",
	}[name]
}
