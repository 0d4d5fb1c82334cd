//go:build linux

package bpf

import (
	"slices"

	"github.com/cilium/ebpf/btf"
)

// preemptOffset returns the value of preempt_offset in shared.h. From Linux 6.2 to 6.14 the count is a field of pcpu_hot.
func preemptOffset(kernel *btf.Spec) int64 {
	var perCPU *btf.Datasec
	if kernel.TypeByName(".data..percpu", &perCPU) != nil {
		return 0
	}
	offsets := map[string]int64{}
	for _, variable := range perCPU.Vars {
		offsets[variable.Type.TypeName()] = int64(variable.Offset)
		if hot, isVariable := variable.Type.(*btf.Var); isVariable && hot.Name == "pcpu_hot" {
			if within, found := offsetOf(hot.Type, "preempt_count"); found {
				offsets["__preempt_count"] = int64(variable.Offset + within)
			}
		}
	}
	count, hasCount := offsets["__preempt_count"]
	timers, hasTimers := offsets["hrtimer_bases"]
	if !hasCount || !hasTimers {
		return 0
	}
	return count - timers
}

// offsetOf also looks into members that have no name.
func offsetOf(within btf.Type, name string) (offset uint32, found bool) {
	var members []btf.Member
	switch composite := btf.UnderlyingType(within).(type) {
	case *btf.Struct:
		members = composite.Members
	case *btf.Union:
		members = composite.Members
	}
	at := slices.IndexFunc(members, func(m btf.Member) bool {
		if offset, found = 0, m.Name == name; m.Name == "" {
			offset, found = offsetOf(m.Type, name)
		}
		return found
	})
	if at < 0 {
		return 0, false
	}
	return members[at].Offset.Bytes() + offset, true
}
