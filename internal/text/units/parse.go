package units

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"lull/recording"
)

var (
	quantity   = regexp.MustCompile(`^(\d+\.?\d*(?:[eE][+-]?\d+)?|\.\d+) ?([\p{L}][\p{L}_-]{0,31})?$`)
	byteSuffix = regexp.MustCompile(`^(?:b|bytes?|([kmgtp])(ib|i|b)?|)$`)
)

// ParseWork reads an amount of bytes, such as 16GiB, or of anything else, such
// as 5000ops. As in dd, k and KiB are 1024 and kB is 1000.
func ParseWork(text string) (recording.Work, error) {
	parts := quantity.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return recording.Work{}, fmt.Errorf("%q is not an amount such as 16GiB or 5000ops", text)
	}
	amount, _ := strconv.ParseFloat(parts[1], 64) // at worst it is infinite
	work := recording.Work{Amount: amount, Unit: strings.ToLower(parts[2])}
	if suffix := byteSuffix.FindStringSubmatch(work.Unit); suffix != nil {
		work.Unit = recording.UnitBytes
		if suffix[1] != "" {
			step := 1024.0
			if suffix[2] == "b" {
				step = 1000
			}
			work.Amount *= math.Pow(step, float64(1+strings.Index("kmgtp", suffix[1])))
		}
	}
	if work.Amount >= math.MaxInt64 {
		return recording.Work{}, fmt.Errorf("%q is too large", text)
	}
	return work, nil
}

// ParseSize reads a whole number of bytes, written as for ParseWork.
func ParseSize(text string) (int64, error) {
	work, err := ParseWork(text)
	if err != nil || work.Unit != recording.UnitBytes || work.Amount != math.Trunc(work.Amount) {
		return 0, fmt.Errorf("%q is not a size such as 4k or 16GiB", text)
	}
	return int64(work.Amount), nil
}
