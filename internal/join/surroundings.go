package join

import (
	"slices"
	"strings"

	"lull/recording"
)

// addSurroundings describes the machine's processes as outsiders, and adds the series of their disks and limits. It returns the new IDs of those.
// Disks, cgroups and paths are named as in "db1:sda", so that none is taken for the first machine's.
func (c *copier) addSurroundings() map[recording.SeriesID]recording.SeriesID {
	owners := map[string]string{}
	for _, o := range c.surroundings() {
		for _, d := range o.Devices {
			owners[d.Name] = c.there(d.Name)
		}
		for _, l := range o.Limits {
			if owners[l.Group] = c.there(l.Group); l.Device != "" {
				owners[l.Device], owners[l.Group+"@"+l.Device] = c.there(l.Device), c.there(l.Group)+"@"+c.there(l.Device)
			}
		}
		c.Outsiders = append(c.Outsiders, c.renamed(o))
	}
	ids := map[recording.SeriesID]recording.SeriesID{}
	for id, series := range c.m.Series {
		ofSurroundings := strings.HasPrefix(series.Name, "cgroup.") || strings.HasPrefix(series.Name, "disk.") && series.Name != recording.DiskBusySamples
		if owner := owners[series.Of]; owner != "" && ofSurroundings {
			ids[recording.SeriesID(id)], c.Series = recording.SeriesID(len(c.Series)), append(c.Series, recording.Series{Name: series.Name, Of: owner})
		}
	}
	return ids
}

func (c *copier) there(name string) string {
	if name == "" {
		return ""
	}
	return string(c.m.host) + ":" + name
}

func (c *copier) renamed(o *recording.Outsider) recording.Outsider {
	out := recording.Outsider{PID: o.PID, Host: c.m.host, Others: o.Others}
	for _, s := range o.Settings {
		if s.Path = c.there(s.Path); s.Scope != "process" {
			s.Owner = c.there(s.Owner)
		}
		out.Settings = append(out.Settings, s)
	}
	for _, d := range o.Devices {
		d.Name, d.Lower = c.there(d.Name), slices.Clone(d.Lower)
		for i, name := range d.Lower {
			d.Lower[i] = c.there(name)
		}
		out.Devices = append(out.Devices, d)
	}
	for _, l := range o.Limits {
		l.Group, l.Device = c.there(l.Group), c.there(l.Device)
		out.Limits = append(out.Limits, l)
	}
	return out
}

// surroundings has an entry for each kind among the processes that were copied. The processes of one name in one cgroup are of a kind.
func (c *copier) surroundings() (all []*recording.Outsider) {
	type kind struct {
		process, cgroup string
		outside         bool
	}
	kinds, seen := map[kind]*recording.Outsider{}, map[int]bool{0: true}
	for id, leader := range c.m.Threads {
		if c.threads.ids[id] == 0 || int(leader.Leader) != id || leader.Kernel || seen[leader.PID] {
			continue
		}
		seen[leader.PID] = true
		like := kind{leader.Process, leader.Cgroup, leader.Outside}
		if o := kinds[like]; o != nil {
			o.Others = append(o.Others, leader.PID)
		} else if o := c.surroundingsOf(&leader); len(o.Settings)+len(o.Devices)+len(o.Limits) > 0 {
			o.PID, o.Others = leader.PID, nil
			kinds[like], all = &o, append(all, &o)
		}
	}
	return all
}

func (c *copier) surroundingsOf(leader *recording.Thread) recording.Outsider {
	m := c.m
	switch at := slices.IndexFunc(m.Outsiders, func(o recording.Outsider) bool { return o.PID == leader.PID }); {
	case len(m.Programs) > 0:
		return c.fromHistory(leader)
	case at >= 0:
		return m.Outsiders[at]
	case leader.Outside:
		return recording.Outsider{}
	case m.Machine:
		// Its limits are those of all cgroups, and only a path in the unified hierarchy tells which of them apply.
		return recording.Outsider{Settings: m.Settings, Devices: m.Devices, Limits: slices.DeleteFunc(slices.Clone(m.Limits), func(l recording.Limit) bool {
			return !strings.HasPrefix("/sys/fs/cgroup"+leader.Cgroup+"/", l.Group+"/")
		})}
	}
	return recording.Outsider{Settings: m.Settings, Devices: m.Devices, Limits: m.Limits}
}

// fromHistory takes every limit that processes of the kind had during the joined run, and the last description of them that has a disk.
func (c *copier) fromHistory(leader *recording.Thread) (o recording.Outsider) {
	from, to := c.m.Started.Add(c.Start()-c.m.shift), c.m.Started.Add(c.End()-c.m.shift)
	for _, p := range c.m.Programs {
		alike := p.PID == leader.PID || string(p.Process) == leader.Process && string(p.Cgroup) == leader.Cgroup
		if !alike || p.From.After(to) || !p.To.IsZero() && p.To.Before(from) {
			continue
		}
		if len(p.Devices) > 0 || len(o.Devices) == 0 {
			o.Settings, o.Devices = p.Settings, p.Devices
		}
		for _, limit := range p.Limits {
			if !slices.Contains(o.Limits, limit) {
				o.Limits = append(o.Limits, limit)
			}
		}
	}
	return o
}
