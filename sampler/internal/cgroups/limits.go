//go:build linux

package cgroups

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"lull/recording"
	"lull/sampler/internal/kfile"
)

const (
	// maxHistory bounds the values that are kept for one group, whose limits a controller may tune all day.
	maxHistory = 64
	// Version 1 shows no memory limit as the largest multiple of a page.
	unlimited = 1 << 62
)

// A group is one cgroup in one hierarchy.
type group struct {
	folder      string
	controllers []string
	// members counts the processes that are in it or below, or that ended or long stayed there.
	// Those that are no part of the workload count as outsiders instead.
	members, outsiders int
	found, read        time.Duration
	gone               bool
	// limits holds each value seen, the latest last.
	limits []limit
	// tunables holds the text of the files of that name.
	tunables map[string]string
	meters   []*meter
}

type limit struct {
	recording.Limit
	// setting and amount are the name and value without the device.
	setting, amount string
	number          string // of the device
}

// A limitFile is a file that can hold limits, with the function that finds them in a line of it.
type limitFile struct {
	controller, name string
	resource         recording.Resource
	parse            func(g *group, l limit, words []string) []limit
}

var limitFiles = []limitFile{
	{"cpu", "cpu.cfs_quota_us", recording.LimitCPU, parseQuota},
	{"memory", "memory.limit_in_bytes", recording.LimitMemory, parseAmount},
	{"blkio", "blkio.throttle.read_bps_device", recording.LimitReadBytes, parseThrottle},
	{"blkio", "blkio.throttle.write_bps_device", recording.LimitWriteBytes, parseThrottle},
	{"blkio", "blkio.throttle.read_iops_device", recording.LimitReadOps, parseThrottle},
	{"blkio", "blkio.throttle.write_iops_device", recording.LimitWriteOps, parseThrottle},
	{unified, "cpu.max", recording.LimitCPU, parseQuota},
	{unified, "memory.max", recording.LimitMemory, parseAmount},
	{unified, "memory.high", recording.LimitMemory, parseAmount},
	{unified, "io.max", "", parseIOMax},
}

var ioMaxKeys = map[string]recording.Resource{
	"rbps": recording.LimitReadBytes, "wbps": recording.LimitWriteBytes,
	"riops": recording.LimitReadOps, "wiops": recording.LimitWriteOps,
}

func hasLimits(controllers []string) bool {
	return slices.ContainsFunc(limitFiles, func(f limitFile) bool { return slices.Contains(controllers, f.controller) })
}

// readLimits adds a group's present limits to those that it has had, and starts their counters.
func (s *Set) readLimits(g *group, now time.Duration) {
	_, err := os.Stat(g.folder)
	if g.read, g.gone = now, err != nil; g.gone {
		return
	}
	g.readTunables()
	for _, file := range limitFiles {
		if !slices.Contains(g.controllers, file.controller) {
			continue
		}
		for line := range strings.SplitSeq(kfile.Text(g.folder+"/"+file.name), "\n") {
			words := strings.Fields(line)
			if len(words) == 0 {
				continue
			}
			found := limit{Limit: recording.Limit{Resource: file.resource, Group: g.folder, Name: file.name, Value: line}, setting: file.name}
			for _, l := range file.parse(g, found, words) {
				if l.number != "" {
					l.Device = s.diskName(l.number)
				}
				if !slices.Contains(g.limits, l) {
					s.Changes++
				}
				g.remember(l)
				g.startMeters(s.builder, l, file.controller == unified)
			}
		}
	}
}

func (g *group) remember(l limit) {
	g.limits = append(slices.DeleteFunc(g.limits, func(old limit) bool {
		return old.setting == l.setting && old.number == l.number && old.Amount == l.Amount
	}), l)
	if len(g.limits) > maxHistory {
		g.limits = slices.Delete(g.limits, 0, 1)
	}
}

// parseAmount finds no limit in "max" or "-1".
func parseAmount(_ *group, l limit, words []string) []limit {
	amount, err := strconv.ParseUint(words[0], 10, 64)
	if err != nil || amount >= unlimited {
		return nil
	}
	l.Amount, l.amount = float64(amount), words[0]
	return []limit{l}
}

// parseQuota takes "QUOTA PERIOD", or a quota whose period is in a file of its own.
func parseQuota(g *group, l limit, words []string) []limit {
	limits := parseAmount(g, l, words)
	period, err := strconv.ParseUint(append(words, g.tunables[periodFile])[1], 10, 64)
	if limits == nil || err != nil || period == 0 {
		return nil
	}
	limits[0].Amount /= float64(period)
	limits[0].amount = l.Value
	return limits
}

// parseThrottle takes "MAJOR:MINOR AMOUNT".
func parseThrottle(g *group, l limit, words []string) []limit {
	if len(words) < 2 {
		return nil
	}
	l.number = words[0]
	return parseAmount(g, l, words[1:])
}

// parseIOMax takes "MAJOR:MINOR rbps=AMOUNT wbps=max ...".
func parseIOMax(g *group, l limit, words []string) []limit {
	var limits []limit
	l.number = words[0]
	for _, word := range words[1:] {
		key, amount, _ := strings.Cut(word, "=")
		if l.Resource = ioMaxKeys[key]; l.Resource != "" {
			l.setting = l.Name + " " + key
			limits = append(limits, parseAmount(g, l, []string{amount})...)
		}
	}
	return limits
}
