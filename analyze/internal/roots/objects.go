package roots

import (
	"lull/analyze/internal/objects"
	"lull/recording"
)

// Object returns what most of the root's time was spent on: one object, or else the files of one folder.
func (r *Root) Object() (recording.Object, bool) {
	for _, group := range []func(recording.Object) recording.Object{objects.Identity, objects.FolderOf} {
		seconds := map[recording.Object]float64{}
		for object, part := range r.Objects {
			seconds[group(object)] += part
		}
		if object, found := Most(r, seconds); found {
			return object, true
		}
	}
	return recording.Object{}, false
}

// Condition returns what held when most of the root's waits began, or 0.
func (r *Root) Condition() recording.Condition {
	seconds := map[recording.Condition]float64{}
	for object, part := range r.Objects {
		seconds[object.Condition] += part
	}
	condition, _ := Most(r, seconds)
	return condition
}

// Frozen reports whether the workload spent most of the root's time waiting for a file system to be thawed.
func (r *Root) Frozen() bool { return r.frozen > r.Part/2 }
