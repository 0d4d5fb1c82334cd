package objects

import (
	"path"

	"lull/analyze/internal/tally"
	"lull/recording"
)

const (
	// These are shares of a slice's calls. From the first two, a file or a folder is taken to stay in use.
	steadyFile, steadyFolder = 0.1, 0.5
	mostBeneath              = 0.8
)

// countSightings returns the number of stretches of counting in which each object had calls.
func countSightings(part []recording.Slice) map[recording.ObjectID]int {
	sightings, last := map[recording.ObjectID]int{}, map[recording.ObjectID]int{}
	for i := range part {
		if i > 0 && part[i-1].Objects.Traced > 0 {
			continue // the same stretch of counting
		}
		for j := i; j < len(part) && part[j].Objects.Traced > 0; j++ {
			for _, c := range part[j].Objects.Calls {
				if last[c.Object] != i+1 {
					sightings[c.Object], last[c.Object] = sightings[c.Object]+1, i+1
				}
			}
		}
	}
	return sightings
}

// extrapolate tells to which object the uncounted calls go that a slice's stand for. A workload that walks
// through a tree has moved on meanwhile, so those of a passing file go to the folder that holds most such files.
func extrapolate(run *recording.Run, use *recording.ObjectUse, sightings map[recording.ObjectID]int) func(recording.ObjectID) recording.Object {
	calls, all := map[recording.ObjectID]float64{}, 0.0
	for _, c := range use.Calls {
		calls[c.Object], all = calls[c.Object]+float64(c.Count), all+float64(c.Count)
	}
	passing := func(id recording.ObjectID) bool {
		kind := run.Object(id).Kind
		return sightings[id] < 2 && (kind == recording.ObjectFile && calls[id] < steadyFile*all || kind == recording.ObjectFolder && calls[id] < steadyFolder*all)
	}
	beneath, moving := map[string]float64{}, 0.0
	for id, count := range calls {
		if !passing(id) {
			continue
		}
		moving += count
		for folder := string(run.Object(id).Folder); path.IsAbs(folder) && folder != "/"; folder = path.Dir(folder) {
			beneath[folder] += count
		}
	}
	common := ""
	for _, folder := range tally.Ranked(beneath) {
		if beneath[folder] >= mostBeneath*moving && len(folder) > len(common) {
			common = folder
		}
	}
	return func(id recording.ObjectID) recording.Object {
		if passing(id) {
			return recording.Object{Kind: recording.ObjectFolder, Folder: recording.Name(common)}
		}
		return run.Object(id)
	}
}
