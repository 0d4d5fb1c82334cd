//go:build linux

package main

import (
	"slices"
	"testing"

	"lull/analyze"
)

func TestNoAlarmInFewTrialsIsNotARateOfZero(t *testing.T) {
	quiet := slices.Repeat(tally{{Verdict: analyze.Same}}, 20)
	if got, want := quiet.rate(analyze.Slower, analyze.Faster), "0 of 20, 0.0% (95%: 0.0 to 16.1)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
