//go:build linux

package main

import (
	"encoding/json"
	"strings"
	"testing"

	"lull/cmd/lull/internal/doctor"
)

func TestDoctorSaysTheSameInTextAndJSON(t *testing.T) {
	var text, encoded, complaints strings.Builder
	textStatus := execute(t.Context(), []string{"doctor"}, &console{out: &text, err: &complaints})
	jsonStatus := execute(t.Context(), []string{"doctor", "--json"}, &console{out: &encoded, err: &complaints})
	var report doctor.Report
	if err := json.Unmarshal([]byte(encoded.String()), &report); err != nil || textStatus != 0 || jsonStatus != 0 {
		t.Fatalf("exit statuses %d and %d, %v: %s", textStatus, jsonStatus, err, &complaints)
	}
	if len(report.Tiers) != 3 || !report.Tiers[2].Works || !strings.Contains(text.String(), "with the "+string(report.Best)+" tier") {
		t.Errorf("got %+v and:\n%s", report, &text)
	}
}
