package redact

import (
	"fmt"
	"strings"
	"testing"

	"lull/internal/ladder"
	"lull/recording"
)

func redactedPhases(tier recording.Tier, names ...string) *recording.Run {
	run := &recording.Run{Info: recording.Info{Tier: tier, Notes: []string{"The result " + names[0] + " was cut short."}}}
	for _, name := range names {
		run.Phases = append(run.Phases, recording.Phase{Name: name})
	}
	Recordings(Narrowing{}, &recording.Recording{Runs: []*recording.Run{run}})
	return run
}

func TestPhasesLoseRelativePathsAndHosts(t *testing.T) {
	for _, tier := range []recording.Tier{recording.TierEBPF, recording.TierImported} {
		run := redactedPhases(tier, "load payroll/2026.csv", "tar xf diary.tar", "file write 1 MiB (on nas9.corp.test)", "db7: block read",
			"dd 4 KiB (Then I tried Alice's 10.1.2.3)", "read (10-1-2-3)", "copy ../acme", "read (if=ledger)")
		left := fmt.Sprint(run.Phases, run.Notes)
		for _, secret := range strings.Fields("payroll csv diary nas9 corp db7 Alice 10.1 10-1 acme ledger") {
			if strings.Contains(left, secret) {
				t.Errorf("%s: %q is left in %s", tier, secret, left)
			}
		}
	}
}

func TestPhasesKeepWhatTheAnalysisReads(t *testing.T) {
	kept := []string{"file write 1 MiB (Before)", "reread 120M/4K", "open_datasync, one 8kB write", "new: per-char read", "nvme0n1", "dd 4 KiB (#2)"}
	for _, rung := range ladder.Rungs {
		kept = append(kept, rung.Name)
	}
	for i, phase := range redactedPhases(recording.TierImported, kept...).Phases {
		if phase.Name != kept[i] {
			t.Errorf("%q became %q", kept[i], phase.Name)
		}
	}
	var names []string
	for _, phase := range redactedPhases(recording.TierImported, "dd (on db7)", "dd (on db8)", "dd (on db7)", "cat data/a").Phases {
		names = append(names, phase.Name)
	}
	if got, want := strings.Join(names, "; "), "dd (on [word1]); dd (on [word2]); dd (on [word1]); cat [path1]/[path2]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
