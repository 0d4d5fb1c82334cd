// Package units reads and writes quantities the way people do.
package units

import (
	"math"
	"strconv"
	"strings"
)

// Number writes about three significant digits, with commas between thousands.
func Number(value float64) string {
	size := math.Abs(value)
	// A sum of fractions misses a whole number by its rounding, which varies with the order of its terms.
	whole := math.Abs(value-math.Round(value)) <= 1e-12*size
	switch {
	case size >= 99.95 || whole:
		return withCommas(strconv.FormatFloat(value, 'f', 0, 64))
	case size >= 9.995:
		return strconv.FormatFloat(value, 'f', 1, 64)
	case size >= 0.1:
		return strconv.FormatFloat(value, 'f', 2, 64)
	}
	return strconv.FormatFloat(value, 'g', 2, 64)
}

func withCommas(digits string) string {
	first := strings.IndexAny(digits, "0123456789")
	for at := len(digits) - 3; first >= 0 && at > first; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

func scaled(value, step float64, names ...string) string {
	for len(names) > 1 && math.Abs(value) >= step-0.5 {
		value, names = value/step, names[1:]
	}
	return Number(value) + " " + names[0]
}

// Size writes bytes in powers of 1024, as block and buffer sizes are given.
func Size(bytes float64) string { return scaled(bytes, 1024, "B", "KiB", "MiB", "GiB", "TiB") }

// Amount writes work. Bytes are in powers of 1000, as throughput is given.
func Amount(amount float64, unit string) string {
	if unit == "bytes" {
		return scaled(amount, 1000, "B", "kB", "MB", "GB", "TB")
	}
	return Number(amount) + " " + unit
}

// Rate writes work a second.
func Rate(perSecond float64, unit string) string { return Amount(perSecond, unit) + "/s" }

// Seconds writes a time in the unit that suits it.
func Seconds(seconds float64) string {
	if seconds == 0 {
		return "0 s"
	}
	return scaled(seconds*1e9, 1000, "ns", "µs", "ms", "s")
}

// Percent writes a ratio, with a decimal only below 1%.
func Percent(ratio float64) string {
	percent := 100 * ratio
	switch size := math.Abs(percent); {
	case size < 0.05:
		return "0%"
	case size < 0.95:
		return strconv.FormatFloat(percent, 'f', 1, 64) + "%"
	}
	return Number(math.Round(percent)) + "%"
}
