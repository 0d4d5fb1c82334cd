package findings_test

import (
	"slices"
	"strings"
	"testing"

	"lull/analyze"
	"lull/test/scene"
)

func TestZFSThrottleIsNotBlamedOnThePageCache(t *testing.T) {
	throttled := writer("schedule usleep_range_state dmu_tx_wait dmu_tx_assign zfs_write vfs_write", 50*scene.MiB, 0)
	report := scene.Explain(t, throttled.Set("", "vm.dirty_ratio", "20").Under(scene.MemoryLimit))
	limits := slices.DeleteFunc(report.Findings, func(f analyze.Finding) bool { return f.ID != "limit" })
	if len(limits) != 1 || !strings.Contains(limits[0].Text, "ZFS") || !strings.Contains(limits[0].Try, "zfs_dirty_data_max") {
		t.Errorf("got %+v", limits)
	}
}
