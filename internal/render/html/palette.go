package html

import (
	"cmp"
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

type causeStyle struct {
	Name    cause.Cause `json:"name"`
	Meaning string      `json:"meaning"`
	Color   string      `json:"color"`
}

func causeStyles() (styles []causeStyle) {
	for _, c := range cause.All() {
		styles = append(styles, causeStyle{c, c.Meaning(), cmp.Or(colors[c], unplaced)})
	}
	return styles
}

func causeRules() string {
	var rules strings.Builder
	for _, style := range causeStyles() {
		fmt.Fprintf(&rules, "[data-cause=%q] { --cause: %s; }\n", style.Name, style.Color)
	}
	return rules.String()
}
