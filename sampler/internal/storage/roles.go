//go:build linux

package storage

import (
	"cmp"
	"slices"
	"strconv"

	"lull/recording"
)

const (
	// filesScope holds the settings of a file system that has no disk in sight.
	filesScope = "files"
	// One description rereads the settings of the first so many disks, and of as many others in turn.
	refreshedDisks = 8
)

// Describe returns the workload's devices, and their settings as they are now or last were.
func (f *Finder) Describe() ([]recording.Device, []recording.Setting) {
	stores := f.ranked()
	for _, s := range stores {
		f.noticeRemount(s)
	}
	var roles roleList
	tops := topDisks(stores)
	number := 1
	// Where the data is on no disk, stray requests must not make the system's disk "disk".
	if len(tops) > 0 && len(stores[0].disks) == 0 && stores[0].evidence >= opened && tops[0].why < opened && f.system[tops[0].name] {
		number++
	}
	for i, top := range tops {
		roles.add(top.disk, numbered("disk", number+i))
	}
	for i := 0; i < len(roles); i++ {
		for n, lower := range roles[i].lower {
			roles.add(lower, roles[i].role+"/"+numbered("lower", n+1))
		}
	}

	var devices []recording.Device
	var settings []recording.Setting
	f.refreshSome(roles)
	for at, d := range roles {
		devices = append(devices, d.device())
		own := d.settings
		// Whether a file is seen open on a lower disk is a matter of timing.
		holds := func(s *store) bool {
			return s.mount != nil && slices.Contains(s.disks, d.disk) && (at < len(tops) || s.evidence == named)
		}
		if i := slices.IndexFunc(stores, holds); i >= 0 {
			own = override(own, stores[i].settingsOn(d.disk))
		}
		settings = appendScoped(settings, own, d.role, d.name)
	}
	if i := slices.IndexFunc(stores, func(s *store) bool { return len(s.disks) == 0 }); i >= 0 {
		settings = appendScoped(settings, stores[i].settings(), filesScope, stores[i].mount.Point)
		if stores[i].mount.Type == "overlay" {
			f.builder.Note("The layers of the workload's overlay mount are on no disk that Lull can see.")
		}
	}
	return devices, append(settings, overlaySettings(stores)...)
}

func (f *Finder) refreshSome(roles roleList) {
	first := min(len(roles), refreshedDisks)
	for _, d := range roles[:first] {
		f.refresh(d.disk)
	}
	others := roles[first:]
	for range min(len(others), refreshedDisks) {
		f.refresh(others[f.turn%len(others)].disk)
		f.turn++
	}
}

// ranked orders the stores by what is the same in every run of a workload, and never by
// how much was read, which depends on the cache. A disk mounted for data comes before the system's.
func (f *Finder) ranked() []*store {
	class := func(s *store) int {
		switch {
		case s.evidence < opened:
			return 2
		case len(s.disks) > 0 && f.system[s.disks[0].name]:
			return 1
		}
		return 0
	}
	stores := slices.Clone(f.stores)
	slices.SortStableFunc(stores, func(a, b *store) int {
		return cmp.Or(class(a)-class(b), int(b.evidence-a.evidence), a.nameOrder-b.nameOrder, cmp.Compare(b.size, a.size))
	})
	if len(stores) > 0 && stores[0].evidence > glimpsed {
		stores = slices.DeleteFunc(stores, func(s *store) bool { return s.evidence == glimpsed })
	}
	return stores
}

type usedDisk struct {
	*disk
	why evidence
}

// topDisks returns the used disks that are beneath no other. A disk with
// data on it does not yield to one above it that the workload only brushed.
func topDisks(stores []*store) []usedDisk {
	var used, tops []usedDisk
	for _, s := range stores {
		for _, d := range s.disks {
			if !slices.ContainsFunc(used, func(u usedDisk) bool { return u.name == d.name }) {
				used = append(used, usedDisk{d, s.evidence})
			}
		}
	}
	for _, d := range used {
		if !slices.ContainsFunc(used, func(u usedDisk) bool { return u.above(d.disk) && (u.why >= opened || d.why < opened) }) {
			tops = append(tops, d)
		}
	}
	return tops
}

func (d *disk) above(other *disk) bool {
	return slices.ContainsFunc(d.lower, func(lower *disk) bool { return lower.name == other.name || lower.above(other) })
}

type roleDisk struct {
	*disk
	role string
}

type roleList []roleDisk

// add keeps the first role of a disk.
func (l *roleList) add(d *disk, role string) {
	if !slices.ContainsFunc(*l, func(r roleDisk) bool { return r.name == d.name }) {
		*l = append(*l, roleDisk{d, role})
	}
}

func (d roleDisk) device() recording.Device {
	device := recording.Device{Name: d.name, Number: d.number, Role: d.role, Kind: d.kind, Alias: d.alias, NoRequests: d.noRequests}
	for _, lower := range d.lower {
		device.Lower = append(device.Lower, lower.name)
	}
	device.VolatileCache = slices.ContainsFunc(d.settings, func(s recording.Setting) bool {
		return s.Name == "write_cache" && s.Value == "write back"
	})
	return device
}

func numbered(role string, n int) string {
	if n == 1 {
		return role
	}
	return role + strconv.Itoa(n)
}

// override replaces a disk's settings with those of the same name that its file system has.
func override(settings, with []recording.Setting) []recording.Setting {
	kept := slices.DeleteFunc(slices.Clone(settings), func(s recording.Setting) bool {
		return slices.ContainsFunc(with, func(w recording.Setting) bool { return w.Name == s.Name })
	})
	return append(kept, with...)
}

func appendScoped(all, settings []recording.Setting, scope, owner string) []recording.Setting {
	for _, setting := range settings {
		setting.Scope, setting.Owner = scope, owner
		all = append(all, setting)
	}
	return all
}
