//go:build linux

package cgroups

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"lull/recording"
	"lull/sampler/internal/kfile"
)

const (
	scope      = "cgroup"
	periodFile = "cpu.cfs_period_us"
)

// tunables are the files that always have a value. The root of version 2 has none
// of them, so a group counts as having the usual value if it offers the controller.
var tunables = []struct{ controller, name, usual string }{
	{"cpu", periodFile, "100000"},
	{"cpu", "cpu.shares", "1024"},
	{unified, "cpu.weight", "100"},
	{unified, "io.weight", "100"},
	{unified, "memory.swap.max", "max"},
}

func (g *group) readTunables() {
	g.tunables = map[string]string{}
	var offered []string
	if slices.Contains(g.controllers, unified) {
		offered = strings.Fields(kfile.Text(g.folder + "/cgroup.controllers"))
	}
	for _, t := range tunables {
		controller, _, _ := strings.Cut(t.name, ".")
		if !slices.Contains(g.controllers, t.controller) || t.controller == unified && !slices.Contains(offered, controller) {
			continue
		}
		first, _, _ := strings.Cut(kfile.Text(g.folder+"/"+t.name), "\n")
		g.tunables[t.name] = cmp.Or(strings.TrimPrefix(first, "default "), t.usual)
	}
}

// Describe returns all the limits of the workload's groups, and as settings the tightest of each
// kind. A throttle is a setting only if it is on one of the devices, which give it its name.
func (s *Set) Describe(devices []recording.Device, now time.Duration) ([]recording.Limit, []recording.Setting) {
	s.takeTurns(&s.nextLimits, limitsPerDescription, func(g *group) bool {
		s.readLimits(g, now)
		return true
	})
	return describe(slices.DeleteFunc(slices.Clone(s.groups), func(g *group) bool { return g.members == 0 }), devices)
}

// Describe is as [Set.Describe], for the groups of one process.
func (m *Member) Describe(devices []recording.Device) ([]recording.Limit, []recording.Setting) {
	return describe(slices.Clone(m.groups), devices)
}

func describe(groups []*group, devices []recording.Device) ([]recording.Limit, []recording.Setting) {
	// A group comes before its ancestors.
	slices.SortStableFunc(groups, func(a, b *group) int { return strings.Count(b.folder, "/") - strings.Count(a.folder, "/") })

	var limits []recording.Limit
	tightest := map[string]limit{}
	for _, g := range groups {
		latest := map[string]limit{}
		for _, l := range g.limits {
			limits = append(limits, l.Limit)
			if name, relevant := settingName(l, devices); relevant {
				latest[name] = l
			}
		}
		for name, l := range latest {
			if other, known := tightest[name]; !known || l.Amount < other.Amount {
				tightest[name] = l
			}
		}
	}
	settings := tunableSettings(groups)
	for name, l := range tightest {
		settings = append(settings, recording.Setting{Scope: scope, Name: name, Value: l.amount, Owner: l.Group, Path: l.Group + "/" + l.Name})
	}
	slices.SortFunc(settings, func(a, b recording.Setting) int { return cmp.Compare(a.Name, b.Name) })
	return limits, settings
}

func settingName(l limit, devices []recording.Device) (name string, relevant bool) {
	at := slices.IndexFunc(devices, func(d recording.Device) bool { return d.Number == l.number })
	switch {
	case l.number == "" || at >= 0 && devices[at].Role == "disk":
		return l.setting, true
	case at >= 0:
		return l.setting + " on " + devices[at].Role, true
	}
	return "", false
}

// tunableSettings gives each tunable the first value that is not the usual one, if any is.
func tunableSettings(groups []*group) []recording.Setting {
	var settings []recording.Setting
	for _, t := range tunables {
		at := slices.IndexFunc(groups, func(g *group) bool { return g.tunables[t.name] != "" && g.tunables[t.name] != t.usual })
		if at >= 0 {
			g := groups[at]
			settings = append(settings, recording.Setting{Scope: scope, Name: t.name, Value: g.tunables[t.name], Owner: g.folder, Path: g.folder + "/" + t.name})
		} else if slices.ContainsFunc(groups, func(g *group) bool { return g.tunables[t.name] != "" }) {
			settings = append(settings, recording.Setting{Scope: scope, Name: t.name, Value: t.usual})
		}
	}
	return settings
}
