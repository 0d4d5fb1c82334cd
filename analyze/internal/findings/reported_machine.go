package findings

import (
	"fmt"

	"lull/analyze/internal/measure"
	"lull/analyze/internal/threshold"
	"lull/internal/fact"
	"lull/internal/text/units"
	"lull/recording"
)

func init() {
	register(rule{rank: 1100, imported: true, side: sinceBoot})
	register(rule{rank: 1110, imported: true, side: diskLoad, diff: inSlowerImport(diskLoad)})
	register(rule{rank: 1120, imported: true, side: machineWaits})
}

const (
	fullyBusy = 0.85 // of the time; a disk with less has idle spells to fill
	halfBusy  = 0.5
	// quickRequest, in seconds, is shorter than a queue or a seek makes a request.
	quickRequest = 0.002
	// oneInFlight is the most requests in flight that a lone submitter shows, with the odd stranger's.
	oneInFlight = 1.5
	heavySwap   = 256 << 10 // bytes a second
)

func sinceBoot(s *measure.Side) []Finding {
	if measure.Facts(s)[fact.SinceBoot] == 0 {
		return nil
	}
	return []Finding{{ID: "since-boot", Text: "The only report is the mean since boot, which says little of the slow moment. Give the tool an interval, as in `iostat -x 1 5`."}}
}

// diskLoad reads %util with the queue and the latency, since alone it only says that some request was in flight.
func diskLoad(s *measure.Side) []Finding {
	d, ok := measure.BusiestDisk(s)
	if !ok || measure.Facts(s)[fact.SinceBoot] > 0 {
		return nil
	}
	text := fmt.Sprintf("%s was %s busy", d.Name, units.Percent(min(d.Busy, 1)))
	if d.Wait > 0 {
		text += fmt.Sprintf(", with %s %ss a second of %s each and %s in flight", units.Number(d.Requests), d.Kind, units.Seconds(d.Wait), units.Number(d.Queue))
	}
	switch {
	case d.Busy < halfBusy && d.Wait > 10*quickRequest:
		text += ". It is idle much of the time, but slow when used."
	case d.Busy < halfBusy:
		text += ". On average it is not the limit."
	case d.Busy < fullyBusy || d.Wait == 0:
		text += "."
	case d.Queue <= oneInFlight:
		text += ". Requests come one at a time, so its latency sets the pace. It may do more with more in flight."
	case d.Wait < quickRequest:
		text += ". That does not show that it is full: it answers quickly, and %util means little on a device that works in parallel."
	default:
		text += fmt.Sprintf(". Requests queue, so it looks saturated: it finishes one every %s.", units.Seconds(1/d.Requests))
	}
	return []Finding{{
		ID: "disk-load", Subject: d.Name, Text: text,
		Figures: []Figure{{"busy", d.Busy, inRatio}, {"requests", d.Requests, perSecond}, {"latency", d.Wait, inSeconds}, {"in_flight", d.Queue, inCount}},
	}}
}

func machineWaits(s *measure.Side) (found []Finding) {
	facts := measure.Facts(s)
	if facts[fact.SinceBoot] > 0 {
		return nil
	}
	if swapped := facts[fact.SwapBytes]; swapped >= heavySwap {
		found = append(found, Finding{
			ID: "swapping", Figures: []Figure{{"swapped", swapped, perSecond}},
			Text: fmt.Sprintf("The machine swaps %s, so it is short of memory, and some of its I/O is that.", units.Rate(swapped, recording.UnitBytes)),
		})
	}
	if stolen := facts[fact.Steal]; stolen >= threshold.Noticeable {
		found = append(found, Finding{
			ID: "stolen-time", Figures: []Figure{{"steal", stolen, inRatio}},
			Text: fmt.Sprintf("The hypervisor took %s of the CPUs' time.", units.Percent(stolen)),
		})
	}
	iowait, blocked := facts[fact.IOWait], facts[fact.Blocked]
	if iowait < threshold.Noticeable && blocked < 1 {
		return found
	}
	text := fmt.Sprintf("iowait of %s is idle CPU time while a task waits for I/O. It shows that tasks wait, not that a device is at fault.", units.Percent(iowait))
	if iowait < threshold.Noticeable {
		text = "iowait is low, but it hides waits behind busy CPUs, and counts none for locks or most network file systems."
	}
	if blocked > 0 {
		text = fmt.Sprintf("The mean number of blocked tasks is %s. %s", units.Number(blocked), text)
	}
	return append(found, Finding{ID: "iowait", Text: text, Figures: []Figure{{"iowait", iowait, inRatio}, {"blocked", blocked, inCount}}})
}
