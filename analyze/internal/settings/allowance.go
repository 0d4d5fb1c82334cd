package settings

import (
	"cmp"
	"math"
	"strconv"
	"strings"
)

// givesLess reports whether a proposed value tightens a cgroup's limit or lowers its weight.
// A recording's cgroups are those of the workload and of its servers, so that would take from them.
func givesLess(name, present, proposed string) bool {
	now := allowances(name, present)
	for key, amount := range allowances(name, proposed) {
		if before, limited := now[key]; amount < before || !limited && !math.IsInf(amount, 1) {
			return true
		}
	}
	return false
}

// allowances returns what a value allows of each thing that it limits. It is nil for a setting that allots nothing.
func allowances(name, value string) map[string]float64 {
	first, rest, _ := strings.Cut(value, " ")
	switch {
	case name == "cpu.max":
		const usualPeriod = "100000"
		return map[string]float64{"": amount(first) / amount(cmp.Or(rest, usualPeriod))}
	case name == "cpu.cfs_period_us":
		return map[string]float64{"": 1 / amount(first)}
	case name == "cpu.cfs_quota_us" || name == "cpu.shares" || name == "cpu.weight" || name == "io.weight":
		return map[string]float64{"": amount(first)}
	case strings.HasPrefix(name, "blkio.throttle."):
		return map[string]float64{first: cmp.Or(amount(rest), math.Inf(1))}
	case name == "io.max":
		all := map[string]float64{}
		for limit := range strings.FieldsSeq(rest) {
			kind, text, _ := strings.Cut(limit, "=")
			all[first+" "+kind] = amount(text)
		}
		return all
	}
	return nil
}

// amount is infinite for "max", "unlimited" and -1.
func amount(text string) float64 {
	number, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return math.Inf(1)
	}
	return float64(number)
}
