package html

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"strings"

	"lull/analyze/cause"
)

// colors gives running causes oranges and yellows, ready ones pinks and idle
// ones blues. The families stay apart without red or green vision, and causes
// that often meet differ in lightness.
var colors = map[cause.Cause]string{
	cause.User: "#f2c12e", cause.Copy: "#e8820c", cause.GetPages: "#b5560a", cause.Reclaim: "#8f4700",
	cause.FS: "#c9a400", cause.Block: "#f9a83c", cause.Net: "#a07d00", cause.Spin: "#e0510f",
	cause.Syscall: "#f5dc6e", cause.Sched: "#c47a1e", cause.IRQ: "#ff7733", cause.Profiler: "#d9b95c",
	cause.Steal: "#7d6200", cause.CPUOther: "#bd9440",

	cause.Wakeup: "#f0a3b8", cause.RunQueue: "#db5787", cause.Quota: "#b02e63",

	cause.Read: "#2878e0", cause.Write: "#6cb4f8", cause.Sync: "#4646d1", cause.DirtyLimit: "#8f8ff7",
	cause.IOLimit: "#0f52c4", cause.Queue: "#2ea8f0", cause.Paging: "#6a5ce8", cause.Memory: "#a3b3ff",
	cause.Lock: "#3b5fe0", cause.Pipe: "#4d97e8", cause.Network: "#0d8ce0", cause.FUSE: "#7373e6",
	cause.Sleep: "#8fc7ff", cause.Stopped: "#2f49b8", cause.Unknown: "#7d9ce0",
}

// unplaced is the colour of time that belongs to no family.
const unplaced = "#8b9198"

// shade returns the colour of the nth root with one cause. Later ones are paler or darker, in turn.
func shade(c cause.Cause, n int) string {
	mixes := []struct{ toward, part float64 }{{0, 0}, {255, 0.45}, {0, 0.3}, {255, 0.22}, {0, 0.15}}
	rgb, _ := hex.DecodeString(cmp.Or(colors[c], unplaced)[1:])
	for i, mix := 0, mixes[n%len(mixes)]; i < len(rgb); i++ {
		rgb[i] = byte(float64(rgb[i])*(1-mix.part) + mix.toward*mix.part)
	}
	return "#" + hex.EncodeToString(rgb)
}

func causeRules() string {
	var rules strings.Builder
	for _, c := range cause.All() {
		fmt.Fprintf(&rules, "[data-cause=%q] { --cause: %s; }\n", c, shade(c, 0))
	}
	return rules.String()
}
