// Package scan reads the numbers, sizes and columns of a line of text.
package scan

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	KiB = 1 << 10
	MiB = 1 << 20

	// Decimal matches a number with a decimal point or comma. No tool here groups thousands.
	Decimal = `\d+(?:[.,]\d+)?`
	// MaxRowBytes is far more than any table's row; longer lines are not searched for one.
	MaxRowBytes = 4096
)

// ParseNumber reads an unsigned number with a decimal point or comma.
func ParseNumber(text string) (float64, bool) {
	if text == "" || !IsDigit(text[0]) || strings.ContainsAny(text, "xX_") {
		return 0, false
	}
	value, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	return value, err == nil
}

// Number is parseNumber for text that a pattern has matched. A group that took no part gives 0.
func Number(text string) float64 {
	value, _ := ParseNumber(text)
	return value
}

func IsNumber(text string) bool {
	_, ok := ParseNumber(text)
	return ok
}

func IsDigit(c byte) bool { return '0' <= c && c <= '9' }

func IsInteger(text string) bool {
	for i := range len(text) {
		if !IsDigit(text[i]) {
			return false
		}
	}
	return text != ""
}

func All[T any](items []T, test func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !test(item) })
}

// Scaled reads a number with an optional prefix such as "k" or "Mi", in powers of base.
func Scaled(text string, base float64) (float64, bool) {
	text = strings.TrimSuffix(text, "i")
	if text == "" {
		return 0, false
	}
	power := strings.IndexByte("kmgtp", text[len(text)-1]|0x20) + 1
	if power > 0 {
		text = text[:len(text)-1]
	}
	value, ok := ParseNumber(text)
	return value * math.Pow(base, float64(power)), ok
}

// SecondsIn gives the length of each unit of time by the names that the tools use.
var SecondsIn = map[string]float64{
	"ns": 1e-9, "nsec": 1e-9, "nanoseconds": 1e-9,
	"us": 1e-6, "usec": 1e-6, "microseconds": 1e-6,
	"ms": 1e-3, "msec": 1e-3, "milliseconds": 1e-3,
	"s": 1, "sec": 1, "seconds": 1,
}

// ExactSize names a size without rounding it, so that unlike sizes never share a name.
func ExactSize(bytes float64) string {
	units := []string{"B", "KiB", "MiB", "GiB", "TiB"}
	for len(units) > 1 && bytes >= KiB && math.Mod(bytes, KiB) == 0 {
		bytes, units = bytes/KiB, units[1:]
	}
	return strconv.FormatFloat(bytes, 'f', -1, 64) + " " + units[0]
}

// A Word is a run of characters in a table's line, and the column just after it.
type Word struct {
	Text string
	End  int
}

func Words(line string) (found []Word) {
	column, start := 0, 0
	for at, r := range line + " " {
		if r == ' ' || r == '\t' {
			if at > start {
				found = append(found, Word{line[start:at], column})
			}
			start = at + 1
		}
		if column++; r == '\t' {
			column = (column + 7) &^ 7
		}
	}
	return found
}

// Nearest returns the index of the column that ends closest to end, and the distance.
func Nearest(ends []int, end int) (index, distance int) {
	distance = math.MaxInt
	for i, candidate := range ends {
		if d := max(candidate-end, end-candidate); d < distance {
			index, distance = i, d
		}
	}
	return index, distance
}

// Squeeze leaves one space between words, and none around them.
func Squeeze(line string) string { return strings.Join(strings.Fields(line), " ") }

func TrimIndent(text string) string {
	for text != "" && (text[0] == ' ' || text[0] == '\t') {
		text = text[1:]
	}
	return text
}

func IsBlank(text string) bool { return TrimIndent(text) == "" }

func IsIntegerWord(w Word) bool { return IsInteger(w.Text) }

// Tidy drops the noise that arithmetic leaves in a figure's last digits.
func Tidy(value float64) float64 {
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 14, 64), 64)
	return value
}
