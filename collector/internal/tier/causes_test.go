//go:build linux

package tier_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/recording"
	"lull/test/lab"
)

func dd(from, to string, options ...string) []string {
	return append([]string{"dd", "if=" + from, "of=" + to, "status=none"}, options...)
}

func recordWith(t *testing.T, name recording.Tier, workload []string) *recording.Recording {
	t.Helper()
	file := filepath.Join(t.TempDir(), "run.lull")
	lab.Run(t, slices.Concat([]string{lab.Binary(t), "run", "--tier", string(name), "-o", file, "--"}, workload)...)
	read, err := recording.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return read
}

// TestCoarseTiersNameTheWait compares each tier's slow run with a healthy one of the proc tier.
func TestCoarseTiersNameTheWait(t *testing.T) {
	for want, commands := range map[cause.Cause]func(*lab.Volume) (healthy, slow []string){
		cause.Read: func(disk *lab.Volume) (_, _ []string) {
			file := disk.File("data", 16*lab.MiB)
			return dd(file, "/dev/null", "iflag=direct", "bs=1M"), dd(file, "/dev/null", "iflag=direct", "bs=4k")
		},
		cause.Sync: func(disk *lab.Volume) (_, _ []string) {
			log := disk.File("log", 0)
			return dd("/dev/zero", log, "bs=4k", "count=300"), dd("/dev/zero", log, "bs=4k", "count=300", "oflag=dsync")
		},
		cause.Sleep: func(disk *lab.Volume) (_, _ []string) {
			copying := strings.Join(dd(disk.File("data", lab.MiB), "/dev/null", "bs=64k"), " ")
			return []string{"sh", "-c", copying + "; sleep 0"}, []string{"sh", "-c", copying + "; sleep 0.5"}
		},
	} {
		t.Run(string(want), func(t *testing.T) {
			healthy, slow := commands(lab.Disk(t, "ext4"))
			base := recordWith(t, recording.TierProc, healthy)
			for _, name := range []recording.Tier{recording.TierPerf, recording.TierProc} {
				diff, err := analyze.Compare(base, recordWith(t, name, slow), analyze.Options{})
				if err != nil {
					t.Fatal(err)
				}
				// On a busy machine, the wait for a CPU may rightly come first.
				waits := slices.DeleteFunc(diff.Causes, func(c analyze.CauseDiff) bool { return !strings.HasPrefix(string(c.Cause), "idle.") })
				if diff.Tier != recording.TierProc || len(waits) == 0 || waits[0].Cause != want {
					t.Errorf("%s: compared as %s, with the waits %+v", name, diff.Tier, waits)
				}
			}
		})
	}
}
