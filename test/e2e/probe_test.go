//go:build linux

package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lull/analyze"
	"lull/internal/ladder"
	"lull/test/lab"
)

func TestProbeFindsTheStepThatLosesAndDiffsStepByStep(t *testing.T) {
	disk, image := lab.SizedDisk(t, "ext4", 64*lab.MiB), filepath.Join(lab.Dir(t), "scratch")
	// The lab keeps its devices open, and Lull will not write to one that is.
	lab.WriteFile(t, image, 4*lab.MiB)
	scratch := lab.Run(t, "losetup", "--find", "--show", image)
	t.Cleanup(func() { lab.Run(t, "losetup", "--detach", scratch) })
	good, bad := filepath.Join(t.TempDir(), "good.lull"), filepath.Join(t.TempDir(), "bad.lull")
	args := []string{"probe", disk.Mount, "--scratch", scratch, "--duration", "1s", "--size", "4M"}
	lull(t, append(args, "-o", good)...).want(0, "round 6 of 6")
	disk.Set("bdi/read_ahead_kb", 0)
	shown := lull(t, append(args, "-o", bad)...).want(0).stdout
	wantNoStrayFiles(t, disk.Mount)

	if again := lull(t, "report", bad).want(0).stdout; again != shown || !strings.Contains(shown, "Throughput is lost at ") {
		t.Errorf("the probe said\n%s\nand the report\n%s", shown, again)
	}
	climbed := decodeOutput[struct{ Ladder ladder.Ladder }](lull(t, "report", "--json", bad).want(0)).Ladder
	for _, step := range climbed.Steps {
		if !(step.Throughput > 0) {
			t.Errorf("%s was not measured: %s", step.Name, step.Unmeasured)
		}
	}
	// The page cache may cost the writes even more than it costs these reads.
	step := climbed.Steps[slices.IndexFunc(climbed.Steps, func(s *ladder.Step) bool { return s.Name == "buffered-read" })]
	if step.Change.Verdict != analyze.Slower || step.Change.Cause == "" || climbed.Loss.Change.ThroughputChange > step.Change.ThroughputChange {
		t.Errorf("with no readahead, the probe said\n%s", shown)
	}
	diff := decodeOutput[analyze.Diff](lull(t, "diff", "--json", good, bad).want(0))
	at := slices.IndexFunc(diff.Phases, func(d *analyze.Diff) bool { return d.Name == "buffered-read" })
	if len(diff.Phases) != len(climbed.Steps) || at < 0 || diff.Phases[at].ThroughputChange > -0.5 {
		t.Errorf("the diff is\n%s", lull(t, "diff", good, bad).stdout)
	}
}

func TestProbeRefusesWhatCannotWork(t *testing.T) {
	folder, outputs := lab.Dir(t), t.TempDir()
	for said, args := range map[string][]string{
		"at least 1 MiB":             {"--size", "4k"},
		"--duration must be above 0": {"--duration", "0"},
		"is not a block device":      {"--scratch", outputs},
	} {
		lull(t, append([]string{"probe", folder, "-o", filepath.Join(outputs, "saved.lull")}, args...)...).want(2, said)
	}
	wantNoStrayFiles(t, folder, outputs)
}
