// Package tally sums, ranks and divides the figures that the stages pass on.
package tally

import (
	"cmp"
	"maps"
	"slices"
)

// AppendNew appends an item unless it is there.
func AppendNew[T comparable](items []T, item T) []T {
	if slices.Contains(items, item) {
		return items
	}
	return append(items, item)
}

// AddScaled adds weight times more to sum, which it makes if need be.
func AddScaled[K comparable](sum *map[K]float64, more map[K]float64, weight float64) {
	if *sum == nil {
		*sum = map[K]float64{}
	}
	for key, value := range more {
		(*sum)[key] += value * weight
	}
}

// RankedBy returns a map's keys, largest value first. Ties are broken by name, so that output is repeatable.
func RankedBy[K comparable](values map[K]float64, name func(K) string) []K {
	return slices.SortedFunc(maps.Keys(values), func(a, b K) int {
		if order := cmp.Compare(values[b], values[a]); order != 0 {
			return order
		}
		return cmp.Compare(name(a), name(b))
	})
}

// Quotient is a over b, or 0 if b is not positive.
func Quotient(a, b float64) float64 {
	if b <= 0 {
		return 0
	}
	return a / b
}

// Alike reports whether neither of two amounts is more than factor times the other.
func Alike(a, b, factor float64) bool { return a <= b*factor && b <= a*factor }

// Fraction returns part over whole, kept from 0 to 1.
func Fraction(part, whole float64) float64 {
	if whole <= 0 {
		return 0
	}
	return min(max(part/whole, 0), 1)
}

// Ranked is RankedBy for keys that are their own names.
func Ranked[K ~string](values map[K]float64) []K {
	return RankedBy(values, func(key K) string { return string(key) })
}
