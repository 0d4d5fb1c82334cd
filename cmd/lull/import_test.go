package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"lull/analyze"
	"lull/internal/importer"
)

const (
	pastedCopy = "100+0 records in\n100+0 records out\n100000000 bytes (100 MB, 95 MiB) copied, 4 s, 25.0 MB/s\n"
	pastedTime = "real\t0m4.000s\nuser\t0m0.200s\nsys\t0m0.800s\n"
)

func pasted(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "pasted.txt")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestImportShowsWhatWasRead(t *testing.T) {
	ask(t, pastedCopy+pastedTime, "import", "-").want(0, "standard input (dd, time)", "MB/s", "25%", "no stacks")

	var summary importer.Summary
	if err := json.Unmarshal([]byte(ask(t, pastedCopy, "import", "--json", "-").want(0).out), &summary); err != nil {
		t.Fatal(err)
	}
	if phase := summary.Runs[0].Phases[0]; *phase.BytesPerSecond != 25e6 || *phase.Seconds != 4 || phase.CPUSeconds != nil {
		t.Errorf("read %+v", phase)
	}
}

func TestImportCombinesFiles(t *testing.T) {
	saved := filepath.Join(t.TempDir(), "both.lull")
	ask(t, "", "import", "-o", saved, pasted(t, pastedCopy), pasted(t, pastedTime)).want(0)
	ask(t, "", "report", saved).want(0, "idle.unknown", "75%")
	ask(t, "", "import", saved).want(statusBadInput, "needs no import")
}

func TestImportLosesNothing(t *testing.T) {
	good, bad := pasted(t, pastedCopy), pasted(t, "\n100 bytes (100 B) copied,\n")
	ask(t, "", "import", "-o", good, good).want(statusBadInput, "also an input")
	ask(t, "", "import", "-o", good, bad).want(statusBadInput, bad+":2: dd's summary is cut short")
	ask(t, "", "import", good+".missing").want(statusBadInput, "cannot open")
	if text, _ := os.ReadFile(good); string(text) != pastedCopy {
		t.Errorf("the file now holds %q", text)
	}
}

func TestImportedProfileExportsToPprof(t *testing.T) {
	flat := pasted(t, " time seconds seconds calls ms/call ms/call name\n 60.00 6.00 6.00 20 300.00 300.00 cpu_idle\n 30.00 9.00 3.00 copyout\n...\n")
	exported := filepath.Join(t.TempDir(), "flat.pb.gz")
	ask(t, "", "export", "--format", "pprof", "-o", exported, flat).want(0)

	var report analyze.Report
	if err := json.Unmarshal([]byte(ask(t, "", "report", "--json", exported).want(0).out), &report); err != nil {
		t.Fatal(err)
	}
	if got, want := fmt.Sprint(report.Ledger), "[{idle.unknown 6 0.6} {cpu.copy 3 0.3} {unlisted 1 0.1}]"; got != want {
		t.Errorf("the export reads back as %s, want %s", got, want)
	}
}

func TestWarningNamesItsFileOnce(t *testing.T) {
	ask(t, "> 100 bytes (100 B) copied,\n\n"+pastedCopy, "report", "-").want(0, "warning: standard input:1: left out")
}

func TestDiffOfOneMail(t *testing.T) {
	const slow = "100+0 records out\n100000000 bytes (100 MB, 95 MiB) copied, 8 s, 12.5 MB/s\n"
	ask(t, "Before:\n"+pastedCopy+"After:\n"+slow, "diff", "-").want(0, `from "Before" to "After"`, "fell 50%")
	ask(t, "$ time make all\n"+pastedTime+"$ time sync\n"+pastedTime, "diff", "-").want(statusBadInput, "lull diff --base-phase 'make all' --new-phase sync -")
}
