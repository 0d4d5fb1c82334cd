package findings

import (
	"cmp"
	"fmt"

	"lull/analyze/internal/measure"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
	"lull/internal/fact"
	"lull/internal/text/plain"
	"lull/internal/text/units"
	"lull/recording"
)

const (
	halfBusy = 0.5
	// quickRequest, in seconds, is shorter than a queue or a seek makes a request.
	quickRequest = 0.002
	// oneInFlight is the most requests in flight that a lone submitter shows, with the odd stranger's.
	oneInFlight = 1.5
	heavySwap   = 256 << 10 // bytes a second
	// scarceMemory, as a share of all, is little more than the reserve that the kernel keeps free.
	scarceMemory = 0.03
)

// diskLoad reads %util with the queue and the latency, since alone it only says that some request was in flight.
func diskLoad(s *measure.Side) []Finding {
	name, figure := measure.BusiestDisk(s)
	if figure == nil || measure.Facts(s)[fact.SinceBoot] > 0 {
		return nil
	}
	var kinds []string
	var waiting float64 // requests in flight, by Little's law
	add := func(kind string, perSecond, wait float64) {
		if perSecond*wait > 0 {
			kinds, waiting = append(kinds, fmt.Sprintf("%s %s a second of %s each", units.Number(perSecond), kind, units.Seconds(wait))), waiting+perSecond*wait
		}
	}
	add("reads", figure(fact.DiskReads), figure(fact.DiskReadWait))
	add("writes", figure(fact.DiskWrites), figure(fact.DiskWriteWait))
	requests := cmp.Or(figure(fact.DiskReads)+figure(fact.DiskWrites), figure(fact.IOPS))
	if kinds == nil {
		add("requests", requests, figure(fact.DiskWait))
	}
	busy, wait, queue := figure(fact.DiskBusy), tally.Quotient(waiting, requests), cmp.Or(figure(fact.DiskQueue), waiting)
	text := fmt.Sprintf("%s was %s busy", name, units.Percent(min(busy, 1)))
	if wait > 0 {
		text += ", with " + plain.List(append(kinds, units.Number(queue)+" in flight"))
	}
	switch {
	case busy < halfBusy && wait > 10*quickRequest:
		text += ". It is idle much of the time, but slow when used."
	case busy < halfBusy:
		text += ". On average it is not the limit."
	case busy < threshold.Full || wait == 0:
		text += "."
	case queue <= oneInFlight:
		text += ". Requests come one at a time, so its latency sets the pace. It may do more with more in flight."
	case wait < quickRequest:
		text += ". That does not show that it is full: it answers quickly, and %util means little on a device that works in parallel."
	default:
		text += fmt.Sprintf(". Requests queue, so it looks saturated: it finishes one every %s.", units.Seconds(1/requests))
	}
	return []Finding{{
		ID: "disk-load", Subject: name, Text: text,
		Figures: []Figure{{"busy", busy, inRatio}, {"requests", requests, perSecond}, {"latency", wait, inSeconds}, {"in_flight", queue, inCount}},
	}}
}

func machineWaits(s *measure.Side) (found []Finding) {
	facts := measure.Facts(s)
	if facts[fact.SinceBoot] > 0 {
		return []Finding{{ID: "since-boot", Text: "The only report is the mean since boot, which says little of the slow moment. Give the tool an interval, as in `iostat -x 1 5`."}}
	}
	if swapped := facts[fact.SwapBytes]; swapped >= heavySwap {
		found = append(found, Finding{
			ID: "swapping", Figures: []Figure{{"swapped", swapped, perSecond}},
			Text: fmt.Sprintf("The machine swaps %s, so it is short of memory, and some of its I/O is that.", units.Rate(swapped, recording.UnitBytes)),
		})
	}
	available, total := facts[fact.MemoryAvailable], facts[fact.MemoryTotal]
	exhausted := available < scarceMemory*total
	if exhausted {
		text := fmt.Sprintf("The machine is out of memory: %s of %s is available, the page cache included.", units.Size(available), units.Size(total))
		found = append(found, Finding{ID: "low-memory", Text: text, Figures: []Figure{{"available", available, inBytes}, {"total", total, inBytes}}})
	}
	if reclaim := facts[fact.ReclaimCPUs]; reclaim >= threshold.Large {
		found = append(found, Finding{ID: "reclaim", Text: fmt.Sprintf("kswapd takes %s of a CPU to look for memory that it can free.", units.Percent(reclaim))})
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
	} else if exhausted {
		text = fmt.Sprintf("With no room for a cache, iowait of %s is probably thrashing: programs read their own code and data again and again.", units.Percent(iowait))
	}
	if blocked > 0 {
		text = fmt.Sprintf("The mean number of blocked tasks is %s. %s", units.Number(blocked), text)
	}
	return append(found, Finding{ID: "iowait", Text: text, Figures: []Figure{{"iowait", iowait, inRatio}, {"blocked", blocked, inCount}}})
}
