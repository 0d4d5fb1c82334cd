package findings

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lull/analyze/action"
	"lull/analyze/cause"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/threshold"
	"lull/internal/text/units"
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
		rate, figure, try := units.Rate(plateau.Rate, "requests"), "requests", "Raise the volume's cap on requests, or make fewer and larger ones."
		if plateau.InBytes {
			rate, figure, try = units.Rate(plateau.Rate, recording.UnitBytes), "bytes", "Raise the cap on throughput of the volume or its machine, or move fewer bytes."
			if mebibytes := plateau.Rate / (1 << 20); mebibytes*4 == float64(int(mebibytes*4)) {
				rate = units.Size(plateau.Rate) + "/s"
			}
		}
		return []Finding{{
			ID: "plateau", Subject: d.Name, Causes: stackCauses,
			Figures: []Figure{{figure, plateau.Rate, perSecond}, {"kept_for", plateau.Seconds, inSeconds}},
			Text: fmt.Sprintf("%s is busy and keeps to %s for %s. A round number that steady is how a cap looks, such as a cloud volume's.",
				d.Label(), rate, units.Seconds(plateau.Seconds)),
			Actions: append(toMeasure("Compare "+rate+" with what "+d.Name+" was provisioned for."), inSurroundings(try, "A higher cap costs more.")...),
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
	// against names the slowest of some devices, and returns its latency.
	against := func(others []*measure.Disk) float64 {
		next := slices.MaxFunc(others, func(a, b *measure.Disk) int { return cmp.Compare(mean(a), mean(b)) })
		found.Text += fmt.Sprintf(": a %s takes %s there", measure.OpNames[op], units.Seconds(mean(layer)))
		if mean(next) > 0 {
			found.Text += fmt.Sprintf(", and %s in %s", units.Seconds(mean(next)), next.Label())
		}
		found.Text += "."
		return mean(next)
	}
	if array, siblings := siblingsOf(top, layer); len(siblings) > 0 {
		found.Text = fmt.Sprintf("%s waits for one of its devices, %s", array.Label(), layer.Label())
		if next := against(siblings); next > 0 && mean(layer) >= slowerThanSiblings*next {
			found.Actions = onSlowMember(array, layer, op)
			return []Finding{found}
		}
	}
	if !layer.PassesOn() {
		return nil
	}
	found.Text = fmt.Sprintf("The %s layer %s adds %s of the stack's time", cmp.Or(layer.Kind, "upper"), layer.Label(), units.Percent(layer.Adds))
	against(layer.Beneath)
	found.Actions = onSlowLayer(s, layer)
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

func onSlowMember(array, member *measure.Disk, op recording.Op) []action.Action {
	switch {
	case array.Kind == "multipath":
		return toMeasure("Check the link and the controller behind " + member.Name + ".")
	case array.Kind == "raid1" && op == recording.OpRead:
		return inSurroundings("Keep reads off "+member.Name+" with md's writemostly flag, and check its health.", "The other devices take all the reads.")
	}
	return toMeasure("Check the health of " + member.Name + " (smartctl -a), and whether it is a slower model than the others.")
}

func onSlowLayer(s *measure.Side, layer *measure.Disk) []action.Action {
	switch layer.Kind {
	case "crypt":
		if s.Can.Ticks && cipherSeconds(s) < threshold.Large*s.Wall {
			return inSurroundings("Its time is not the cipher's. Try without its workers: cryptsetup refresh --perf-no_read_workqueue --perf-no_write_workqueue.",
				"The cipher then runs on the CPU that submits or completes each request.")
		}
		return toMeasure("Compare the ciphers with cryptsetup benchmark, and see that the CPU's AES instructions are in use (/proc/crypto).")
	case "loop":
		return inSurroundings("Run it on the file system beneath "+layer.Name+", or on a device of its own.", "It needs a copy of its data there.")
	case "dm", "lvm":
		return toMeasure("See what " + layer.Name + " does with dmsetup table and dmsetup status: snapshots and thin pools copy and look up blocks.")
	}
	return toMeasure("See in /proc/mdstat or the driver's statistics what " + layer.Name + " is doing.")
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
