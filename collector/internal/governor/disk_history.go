package governor

import (
	"maps"
	"time"

	"lull/recording"
)

type diskOp struct {
	device recording.SeriesID
	op     recording.Op
}

type diskIssuer struct {
	diskOp
	thread recording.ThreadID
}

type issued struct {
	count, bytes uint64
	at           time.Duration
}

// A diskHistory is what the hooks have lately seen of the disks. It describes the bursts that fall between two windows.
type diskHistory struct {
	// queued is the share of their time that requests spent in the queue before their device.
	queued  map[diskOp]float64
	issuers map[diskIssuer]issued
}

func newDiskHistory() diskHistory {
	return diskHistory{map[diskOp]float64{}, map[diskIssuer]issued{}}
}

// learn takes the requests that the hooks saw until an instant.
func (h diskHistory) learn(seen []recording.Requests, at time.Duration) {
	maps.DeleteFunc(h.issuers, func(_ diskIssuer, last issued) bool { return at-last.at > longestPeriod })
	queued, whole := map[diskOp]time.Duration{}, map[diskOp]time.Duration{}
	for _, r := range seen {
		key := diskIssuer{diskOp{r.Device, r.Op}, r.Issuer}
		queued[key.diskOp] += r.Queued
		whole[key.diskOp] += r.Queued + r.Latency
		sum := h.issuers[key]
		h.issuers[key] = issued{sum.count + uint64(r.Count), sum.bytes + r.Bytes, at}
	}
	for key, spent := range whole {
		h.queued[key] = float64(queued[key]) / float64(max(spent, 1))
	}
}

// issuerOf returns 0 unless just one program has lately made requests of about a burst's size, and that is outside the workload.
// The ids of the workload's own threads may have been given to others since.
func (h diskHistory) issuerOf(burst recording.Requests, threads []recording.Thread) (issuer recording.ThreadID) {
	size := burst.Bytes / uint64(burst.Count)
	for key, last := range h.issuers {
		if mean := last.bytes / max(last.count, 1); key.diskOp != (diskOp{burst.Device, burst.Op}) || mean >= 2*size || size >= 2*mean {
			continue
		}
		if key.thread == 0 || !threads[key.thread].Outside || issuer != 0 && threads[issuer].Process != threads[key.thread].Process {
			return 0
		}
		issuer = max(issuer, key.thread)
	}
	return issuer
}
