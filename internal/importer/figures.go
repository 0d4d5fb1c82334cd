package importer

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	kib = 1 << 10
	mib = 1 << 20

	// decimal matches a number with a decimal point or comma. No tool here groups thousands.
	decimal = `\d+(?:[.,]\d+)?`
	// maxRowBytes is far more than any table's row; longer lines are not searched for one.
	maxRowBytes = 4096
)

// parseNumber reads an unsigned number with a decimal point or comma.
func parseNumber(text string) (float64, bool) {
	if text == "" || !isDigit(text[0]) || strings.ContainsAny(text, "xX_") {
		return 0, false
	}
	value, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	return value, err == nil
}

// number is parseNumber for text that a pattern has matched. A group that took no part gives 0.
func number(text string) float64 {
	value, _ := parseNumber(text)
	return value
}

func isNumber(text string) bool {
	_, ok := parseNumber(text)
	return ok
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isInteger(text string) bool {
	for i := range len(text) {
		if !isDigit(text[i]) {
			return false
		}
	}
	return text != ""
}

func all[T any](items []T, test func(T) bool) bool {
	for _, item := range items {
		if !test(item) {
			return false
		}
	}
	return true
}

// scaled reads a number with an optional prefix such as "k" or "Mi", in powers of base.
func scaled(text string, base float64) (float64, bool) {
	text = strings.TrimSuffix(text, "i")
	if text == "" {
		return 0, false
	}
	power := strings.IndexByte("kmgtp", text[len(text)-1]|0x20) + 1
	if power > 0 {
		text = text[:len(text)-1]
	}
	value, ok := parseNumber(text)
	return value * math.Pow(base, float64(power)), ok
}

// secondsIn gives the length of each unit of time by the names that the tools use.
var secondsIn = map[string]float64{
	"ns": 1e-9, "nsec": 1e-9, "nanoseconds": 1e-9,
	"us": 1e-6, "usec": 1e-6, "microseconds": 1e-6,
	"ms": 1e-3, "msec": 1e-3, "milliseconds": 1e-3,
	"s": 1, "sec": 1, "seconds": 1,
}

func duration(seconds float64) time.Duration {
	return time.Duration(math.Round(min(seconds, maxSeconds) * 1e9))
}

// exactSize names a size without rounding it, so that unlike sizes never share a name.
func exactSize(bytes float64) string {
	units := []string{"B", "KiB", "MiB", "GiB", "TiB"}
	for len(units) > 1 && bytes >= kib && math.Mod(bytes, kib) == 0 {
		bytes, units = bytes/kib, units[1:]
	}
	return strconv.FormatFloat(bytes, 'f', -1, 64) + " " + units[0]
}

// A word is a run of characters in a table's line, and the column just after it.
type word struct {
	text string
	end  int
}

func words(line string) []word {
	var found []word
	column := 0
	for line != "" {
		length := strings.IndexAny(line, " \t")
		switch {
		case length < 0:
			length = len(line)
		case length == 0:
			if column++; line[0] == '\t' {
				column = (column + 7) &^ 7
			}
			line = line[1:]
			continue
		}
		column += utf8.RuneCountInString(line[:length])
		found = append(found, word{line[:length], column})
		line = line[length:]
	}
	return found
}

// nearest returns the index of the column that ends closest to end, and the distance.
func nearest(ends []int, end int) (index, distance int) {
	distance = math.MaxInt
	for i, candidate := range ends {
		if d := max(candidate-end, end-candidate); d < distance {
			index, distance = i, d
		}
	}
	return index, distance
}
