package findings

import (
	"cmp"
	"slices"
	"strings"

	"lull/analyze/cause"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/threshold"
	"lull/recording"
)

const slowerThanSiblings = 3 // times the latency of the next slowest, beyond what like devices differ by

// stackCauses are the waits for a stack of devices, and the CPU time of its layers.
var stackCauses = append([]cause.Cause{cause.Block, cause.DirtyLimit}, measure.DiskCauses...)

// waitedStack returns the main disk if much of the time goes to it. A few slow requests are enough.
func waitedStack(s *measure.Side) *measure.Disk {
	// A wait for a write may lead on to the file system's own work, such as compression.
	share := s.Share(stackCauses...)
	if len(s.Roots) > 0 {
		share = 0
	}
	for _, root := range s.Roots {
		if slices.Contains(stackCauses, root.Cause) && !root.Outside() && root.KernelServer() == "" {
			share += root.Seconds / s.Wall
		}
	}
	if share < threshold.Large || s.Share(cause.IOLimit) >= threshold.Noticeable {
		return nil
	}
	return s.MainDisk
}

// deviceCap finds a disk that keeps to a round rate.
func deviceCap(s, _ *measure.Side) []Finding {
	top := waitedStack(s)
	if top == nil {
		return nil
	}
	for _, d := range slices.Backward(top.Stack()) {
		plateau := measure.PlateauOf(s, d)
		if plateau.Rate == 0 || d.NoRequests {
			continue
		}
		rate, figure, try := say("plateau.requests"), "requests", inSurroundings("raise-request-cap")
		if plateau.InBytes {
			rate, figure, try = say("plateau.bytes"), "bytes", inSurroundings("raise-byte-cap")
			if mebibytes := plateau.Rate / (1 << 20); mebibytes*4 == float64(int(mebibytes*4)) {
				rate = say("plateau.mebibytes")
			}
		}
		return []Finding{{
			ID: "plateau", Subject: d.Name, Causes: stackCauses,
			Figures: []Figure{{figure, plateau.Rate, perSecond}, {"kept_for", plateau.Seconds, inSeconds}},
			Says:    say("plateau", "disk", d.Label(), "rate", rate),
			Actions: append(toMeasure("see-provision"), try...),
		}}
	}
	return nil
}

// slowLayer finds a layer that adds most of a stack's time, or a device that is far slower than its siblings.
func slowLayer(s, faster *measure.Side) []Finding {
	top := waitedStack(s)
	if top == nil {
		return nil
	}
	layer := top.SlowestLayer()
	if layer == nil || !grewIn(s, faster, layer) {
		return nil
	}
	op := measure.MainOp(s, layer)
	mean := func(d *measure.Disk) float64 { return measure.LatencyOf(s, d, op).Mean() }
	found := Finding{
		ID: "slow-layer", Subject: layer.Name, Causes: stackCauses,
		Figures: []Figure{{"adds", layer.Adds, inRatio}, {"latency", mean(layer), inSeconds}},
	}
	slowest := func(others []*measure.Disk) *measure.Disk {
		return slices.MaxFunc(others, func(a, b *measure.Disk) int { return cmp.Compare(mean(a), mean(b)) })
	}
	against := func(other *measure.Disk) Phrase {
		if mean(other) == 0 {
			return Phrase{}
		}
		return say("slow-layer.against", "its", mean(other), "other", other.Label())
	}
	switch array, siblings := siblingsOf(top, layer); {
	case len(siblings) > 0 && mean(slowest(siblings)) > 0 && mean(layer) >= slowerThanSiblings*mean(slowest(siblings)):
		found.Says = say("slow-layer.member", "array", array.Label(), "layer", layer.Label(), "op", measure.OpNames[op], "against", against(slowest(siblings)))
		found.Actions = onSlowMember(array, op)
	case layer.PassesOn():
		found.Says = say("slow-layer", "kind", cmp.Or(layer.Kind, "upper"), "layer", layer.Label(), "op", measure.OpNames[op], "against", against(slowest(layer.Beneath)))
		found.Actions = onSlowLayer(s, layer)
	default:
		return nil
	}
	return []Finding{found}
}

// grewIn reports whether a layer has most of what its stack's time grew by. Where that cannot be told, it is taken to.
func grewIn(s, faster *measure.Side, layer *measure.Disk) bool {
	before := measure.ComparableDisk(faster, s.MainDisk)
	if before == nil {
		return true
	}
	old, now := before.Busy/faster.Work.Amount, s.MainDisk.Busy/s.Work.Amount
	grown := now * layer.Adds
	if like := measure.ComparableDisk(faster, layer); like != nil {
		grown -= old * like.Adds
	}
	// More requests keep every layer busier, and make none slower.
	slower := s.MainDisk.Busy/s.MainDisk.Transfers().Count > threshold.Drift*before.Busy/before.Transfers().Count
	return slower && grown > max(0, now-old)/2
}

func siblingsOf(top, d *measure.Disk) (array *measure.Disk, siblings []*measure.Disk) {
	for _, upper := range top.Stack() {
		alike := upper.Kind == "multipath" || strings.HasPrefix(upper.Kind, "raid")
		if at := slices.Index(upper.Beneath, d); at >= 0 && alike {
			return upper, slices.Delete(slices.Clone(upper.Beneath), at, at+1)
		}
	}
	return nil, nil
}

func onSlowMember(array *measure.Disk, op recording.Op) []Advice {
	switch {
	case array.Kind == "multipath":
		return toMeasure("check-path")
	case array.Kind == "raid1" && op == recording.OpRead:
		return inSurroundings("write-mostly")
	}
	return toMeasure("check-health")
}

func onSlowLayer(s *measure.Side, layer *measure.Disk) []Advice {
	switch layer.Kind {
	case "crypt":
		if s.Can.Ticks && cipherSeconds(s) < threshold.Large*s.Wall {
			return inSurroundings("no-crypt-workers")
		}
		return toMeasure("compare-ciphers")
	case "loop":
		return inSurroundings("no-loop")
	case "dm", "lvm":
		return toMeasure("see-dm")
	}
	return toMeasure("see-md")
}

// cipherSeconds returns the time in which the path ran in dm-crypt's conversion, in a worker or in the workload itself.
func cipherSeconds(s *measure.Side) (seconds float64) {
	for _, stack := range s.Stacks {
		frames := stack.Frames
		if stack.End != nil {
			frames = stack.End.Frames
		}
		if slices.ContainsFunc(frames, func(f recording.Frame) bool { return f.Function == "crypt_convert" }) {
			seconds += stack.Seconds
		}
	}
	return seconds
}
