//go:build linux

package ebpf

import (
	"fmt"
	"time"

	"lull/recording"
)

const (
	layoutsAtOnce = 8
	// The time between two looks at a file's extents doubles up to longestGap.
	firstGap, longestGap = 50 * time.Millisecond, 5 * time.Second
)

type look struct{ due, gap time.Duration }

// readExtents looks at the files that are due, and on which a twentieth of the slice or more was spent.
func (o *objects) readExtents(slice *recording.Slice) error {
	if o.hooks.Extents == nil {
		return nil
	}
	spent := map[recording.ObjectID]time.Duration{}
	for _, span := range slice.Spans { // these cover the outsiders too
		if from, to := slice.Bounds(&span); span.Object != 0 {
			spent[span.Object] += to - from
		}
	}
	for _, calls := range slice.Objects.Calls {
		spent[calls.Object] = max(spent[calls.Object], calls.Time)
	}
	left := layoutsAtOnce
	for id, inode := range o.onDisk {
		last := o.looks[id]
		if spent[id] < slice.Length()/20 || last.due > slice.End || left == 0 {
			continue
		}
		gap := min(max(2*last.gap, firstGap), longestGap)
		o.looks[id], left = look{slice.End + gap, gap}, left-1
		layout, err := o.hooks.Extents.Read(inode)
		if err != nil {
			return fmt.Errorf("reading a file's extents: %w", err)
		}
		if layout.Extents > 0 {
			o.readings[recording.Reading{Object: id, Property: recording.PropertyExtents}] = layout.Extents
			o.readings[recording.Reading{Object: id, Property: recording.PropertyMapped}] = layout.Mapped
			o.readings[recording.Reading{Object: id, Property: recording.PropertyUnwritten}] = layout.Unwritten
		}
	}
	return nil
}
