package recording_test

import (
	"testing"

	"lull/recording"
)

func TestACopyCountsOnceFromCacheOrDisk(t *testing.T) {
	for name, a := range map[string]recording.Activity{
		"cached": {ReadBytes: 100, WriteBytes: 100, DiskWritten: 100},
		"cold":   {ReadBytes: 100, WriteBytes: 100, DiskRead: 100, DiskWritten: 100},
		"mapped": {ReadBytes: 1, DiskRead: 100},
	} {
		if got := a.Moved(); got != 100 {
			t.Errorf("%s: got %d bytes", name, got)
		}
	}
}
