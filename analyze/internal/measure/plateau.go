package measure

import (
	"math"
	"slices"

	"lull/analyze/internal/index"
	"lull/recording"
)

const (
	rateWindow    = 0.5  // seconds; a cap's bucket of tokens evens out within it
	fewestWindows = 4    // on a plateau
	flat          = 0.03 // the most that a window of a plateau differs from the median by
	onPlateau     = 0.7  // of the windows; the rest may be a burst on credit, or the start and the end
	round         = 0.01 // the most that a plateau differs from a round number by
	leastCap      = 100  // requests a second; no volume is sold with fewer
)

// roundNumbers are the leading digits of the caps that volumes are sold with.
var roundNumbers = []float64{1, 1.2, 1.25, 1.5, 1.6, 2, 2.5, 3, 4, 5, 6, 7.5, 8, 10}

// A Plateau is a round rate that a disk kept to. Its zero value is none.
type Plateau struct {
	// Rate is a second's bytes if InBytes is set, and otherwise its requests.
	Rate    float64
	InBytes bool
	// Seconds is how long it was kept to, over all repeats.
	Seconds float64
}

// A window is what a disk did in rateWindow or a little more.
type window struct{ seconds, requests, bytes float64 }

// windows has a list for each device that the run describes. The last of each is not yet full.
type windows map[string][]window

func (all *windows) count(run *index.Run, slice *recording.Slice) {
	if *all == nil {
		*all = windows{}
		devices := slices.Clone(run.Devices)
		for _, outsider := range run.Outsiders {
			devices = append(devices, outsider.Devices...)
		}
		for _, d := range devices {
			(*all)[d.Name] = make([]window, 1)
		}
	}
	add := func(device string, requests, bytes uint64) {
		if list := (*all)[device]; list != nil {
			list[len(list)-1].requests += float64(requests)
			list[len(list)-1].bytes += float64(bytes)
		}
	}
	for _, r := range slice.Requests {
		if r.Op <= recording.OpWrite {
			add(run.Series[r.Device].Of, uint64(r.Count), r.Bytes)
		}
	}
	for _, count := range slice.Counts {
		switch series := run.Series[count.Series]; {
		case run.Can.Issuers: // traced requests are cut with the slice, and counters only near it
		case series.Name == recording.DiskReads || series.Name == recording.DiskWrites:
			add(series.Of, count.Value, 0)
		case series.Name == recording.DiskReadBytes || series.Name == recording.DiskWriteBytes:
			add(series.Of, 0, count.Value)
		}
	}
	for device, list := range *all {
		last := &list[len(list)-1]
		if last.seconds += slice.Length().Seconds(); last.seconds >= rateWindow {
			(*all)[device] = append(list, window{})
		}
	}
}

// PlateauOf finds a round rate that a disk kept to while it was busy. An idle disk's rate is its user's choice.
func PlateauOf(s *Side, d *Disk) Plateau {
	const alwaysBusy = 0.8
	var full []window
	for _, r := range s.Repeats {
		if list := r.windows[d.Name]; list != nil {
			full = append(full, list[:len(list)-1]...)
		}
	}
	if len(full) < fewestWindows || d.Busy < alwaysBusy*s.Wall {
		return Plateau{}
	}
	// Where requests of one size make both rates round, the simpler number is the likelier cap.
	best, bestDigits := Plateau{}, math.MaxInt
	for _, unit := range []float64{1, 1 << 20, 1e6} {
		inBytes := unit > 1
		rate, seconds := steadyRate(full, inBytes)
		number, digits := NearestRound(rate/unit, round)
		if number > 0 && digits < bestDigits && (number >= leastCap || inBytes && number >= 1) {
			best, bestDigits = Plateau{number * unit, inBytes, seconds}, digits
		}
	}
	return best
}

// steadyRate returns the mean of the windows near the median and their length, or 0 if they are too few.
func steadyRate(all []window, inBytes bool) (rate, seconds float64) {
	rates := make([]float64, len(all))
	for i, w := range all {
		if rates[i] = w.requests / w.seconds; inBytes {
			rates[i] = w.bytes / w.seconds
		}
	}
	median := slices.Sorted(slices.Values(rates))[len(rates)/2]
	var amount, steady float64
	for i, w := range all {
		// A request at each edge may fall on either side of it.
		if edges := 2 / max(w.requests, leastCap*rateWindow); math.Abs(rates[i]-median) <= (flat+edges)*median {
			amount, seconds, steady = amount+rates[i]*w.seconds, seconds+w.seconds, steady+1
		}
	}
	if steady < max(fewestWindows, onPlateau*float64(len(all))) {
		return 0, 0
	}
	return amount / seconds, seconds
}

// NearestRound returns 0 unless a value is within some ratio of a round number. digits is the number of those that are not trailing zeros.
func NearestRound(value, within float64) (number float64, digits int) {
	if value <= 0 {
		return 0, 0
	}
	scale := math.Pow(10, math.Floor(math.Log10(value)))
	for _, leading := range roundNumbers {
		if math.Abs(value/scale-leading) <= within*leading {
			for digits = 1; math.Mod(math.Round(leading*100), math.Pow10(3-digits)) != 0; {
				digits++
			}
			return math.Round(leading*100) * scale / 100, digits
		}
	}
	return 0, 0
}
