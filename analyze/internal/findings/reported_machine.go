package findings

import (
	"cmp"

	"lull/analyze/internal/measure"
	"lull/analyze/internal/tally"
	"lull/analyze/internal/threshold"
	"lull/internal/fact"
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
	var kinds []Phrase
	var waiting float64 // requests in flight, by Little's law
	add := func(kind string, perSecond, wait float64) {
		if perSecond*wait > 0 {
			kinds, waiting = append(kinds, say("disk-load.kind", "rate", perSecond, "kind", kind, "wait", wait)), waiting+perSecond*wait
		}
	}
	add("reads", figure(fact.DiskReads), figure(fact.DiskReadWait))
	add("writes", figure(fact.DiskWrites), figure(fact.DiskWriteWait))
	requests := cmp.Or(figure(fact.DiskReads)+figure(fact.DiskWrites), figure(fact.IOPS))
	if kinds == nil {
		add("requests", requests, figure(fact.DiskWait))
	}
	busy, wait, queue := figure(fact.DiskBusy), tally.Quotient(waiting, requests), cmp.Or(figure(fact.DiskQueue), waiting)
	var with, reading Phrase
	if wait > 0 {
		with = say("disk-load.with", "kinds", append(kinds, say("disk-load.in-flight")))
	}
	switch {
	case busy < halfBusy && wait > 10*quickRequest:
		reading = say("disk-load.slow")
	case busy < halfBusy:
		reading = say("disk-load.idle")
	case busy < threshold.Full || wait == 0:
	case queue <= oneInFlight:
		reading = say("disk-load.serial")
	case wait < quickRequest:
		reading = say("disk-load.quick")
	default:
		reading = say("disk-load.saturated", "every", 1/requests)
	}
	return []Finding{{
		ID: "disk-load", Subject: name, Says: say("disk-load", "with", with, "reading", reading),
		Figures: []Figure{{"busy", busy, inRatio}, {"requests", requests, perSecond}, {"latency", wait, inSeconds}, {"in_flight", queue, inCount}},
	}}
}

func machineWaits(s *measure.Side) (found []Finding) {
	facts := measure.Facts(s)
	if facts[fact.SinceBoot] > 0 {
		return []Finding{{ID: "since-boot"}}
	}
	if swapped := facts[fact.SwapBytes]; swapped >= heavySwap {
		found = append(found, Finding{ID: "swapping", Figures: []Figure{{"swapped", swapped, perSecond}}})
	}
	available, total := facts[fact.MemoryAvailable], facts[fact.MemoryTotal]
	exhausted := available < scarceMemory*total
	if exhausted {
		found = append(found, Finding{ID: "low-memory", Figures: []Figure{{"available", available, inBytes}, {"total", total, inBytes}}})
	}
	if reclaim := facts[fact.ReclaimCPUs]; reclaim >= threshold.Large {
		found = append(found, Finding{ID: "reclaim", Says: say("reclaim", "share", reclaim)})
	}
	if stolen := facts[fact.Steal]; stolen >= threshold.Noticeable {
		found = append(found, Finding{ID: "stolen-time", Figures: []Figure{{"steal", stolen, inRatio}}})
	}
	iowait, blocked := facts[fact.IOWait], facts[fact.Blocked]
	if iowait < threshold.Noticeable && blocked < 1 {
		return found
	}
	says := say("iowait")
	if iowait < threshold.Noticeable {
		says = say("iowait.low")
	} else if exhausted {
		says = say("iowait.thrashing")
	}
	if blocked > 0 {
		says = say("iowait.blocked", "reading", says)
	}
	return append(found, Finding{ID: "iowait", Says: says, Figures: []Figure{{"iowait", iowait, inRatio}, {"blocked", blocked, inCount}}})
}
