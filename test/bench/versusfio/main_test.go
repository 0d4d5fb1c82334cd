//go:build linux

package main

import "testing"

func TestFioPercentagesBecomeSeconds(t *testing.T) {
	got, err := parseFio([]byte(`{"jobs": [{"read": {"total_ios": 800, "runtime": 2000}, "job_runtime": 2000, "usr_cpu": 5, "sys_cpu": 20}]}`))
	if want := (sample{requests: 800, seconds: 2, cpuSeconds: 0.5}); err != nil || got != want {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}

func TestRoundsAreComparedInPairs(t *testing.T) {
	// The machine's speed varies fourfold, and the ratio not at all.
	if got, want := compare([]float64{50, 200}, []float64{55, 220}, "%.0f"), "100\t110\t+10.0% (+10.0 to +10.0)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
