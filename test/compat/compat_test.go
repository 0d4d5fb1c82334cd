//go:build linux

// Package compat_test holds Lull to all that a script could use of the releases 9ba040c and 6e4fc0b.
// The lists in testdata are what these tests found there. More may be added to Lull, and nothing taken away.
package compat_test

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

const (
	recordings = "../replay/testdata/format1/"
	format2    = "../../recording/testdata/format2/"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func promised(list string) []string {
	return strings.Split(strings.TrimSpace(string(must(os.ReadFile("testdata/"+list+".txt")))), "\n")
}

// stillThere fails for each line of a list that was not found.
func stillThere(t *testing.T, list string, found []string) {
	t.Helper()
	for _, line := range promised(list) {
		if !slices.Contains(found, line) {
			t.Errorf("gone or changed: %s", line)
		}
	}
}

// keys lists those of a JSON object, or of the objects in an array, each after a prefix.
func keys(t *testing.T, prefix string, text []byte) (found []string) {
	t.Helper()
	objects := make([]map[string]any, 1)
	if json.Unmarshal(text, &objects[0]) != nil {
		if err := json.Unmarshal(text, &objects); err != nil {
			t.Errorf("%s: %v", prefix, err)
		}
		prefix += " []"
	}
	for _, object := range objects {
		for key := range maps.Keys(object) {
			found = append(found, prefix+" ."+key)
		}
	}
	return found
}
