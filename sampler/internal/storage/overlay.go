//go:build linux

package storage

import (
	"path/filepath"
	"slices"
	"strings"

	"lull/recording"
	"lull/sampler/internal/mounts"
)

// overlayScope holds the settings of an overlay whose layers are on disks.
const overlayScope = "overlay"

// layersOf returns the file systems of an overlay's layers that are in sight, the writable one's first.
func (f *Finder) layersOf(m *mounts.Mount) (layers []*mounts.Mount) {
	var folders []string
	for _, option := range m.Options {
		switch key, value, _ := strings.Cut(option, "="); key {
		case "upperdir":
			folders = slices.Insert(folders, 0, value)
		case "lowerdir", "lowerdir+", "datadir+":
			folders = append(folders, strings.Split(value, ":")...)
		}
	}
	seen := map[string]bool{m.Number: true}
	for _, folder := range folders {
		if !filepath.IsAbs(folder) {
			continue
		}
		if at := f.mounts.Resolve(folder); at.Missing == 0 && at.Mount != nil && !seen[at.Mount.Number] {
			seen[at.Mount.Number], layers = true, append(layers, at.Mount)
		}
	}
	return layers
}

func (f *Finder) overlayDisks(m *mounts.Mount, depth int) (names []string) {
	for _, layer := range f.layersOf(m) {
		for _, name := range f.disksOf(layer, depth+1) {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// layersByDisk returns, for each disk beneath an overlay, the first layer that lies on it.
func (f *Finder) layersByDisk(m *mounts.Mount) map[string]*mounts.Mount {
	layers := map[string]*mounts.Mount{}
	for _, layer := range slices.Backward(f.layersOf(m)) {
		for _, name := range f.disksOf(layer, 1) {
			layers[name] = layer
		}
	}
	return layers
}

// settingsOn returns what a store adds to the settings of one of its disks. Beneath an overlay, the options are the layer's.
// The type stays the overlay's, so that a run with one differs from a run without.
func (s *store) settingsOn(d *disk) []recording.Setting {
	layer := s.layers[d.name]
	if layer == nil {
		return s.settings()
	}
	return []recording.Setting{
		{Name: "fstype", Value: s.mount.Type},
		{Name: "fstype_of_layer", Value: layer.Type},
		{Name: "mount_options", Value: steadyOptions(layer.Options)},
	}
}

// overlaySettings returns the options of the first overlay among the stores that has disks.
func overlaySettings(stores []*store) []recording.Setting {
	for _, s := range stores {
		if len(s.layers) > 0 {
			return []recording.Setting{{Scope: overlayScope, Name: "mount_options", Value: steadyOptions(s.mount.Options), Owner: s.mount.Point}}
		}
	}
	return nil
}
