//go:build linux

package cases

import (
	"path/filepath"
	"strings"
	"testing"

	"lull/analyze"
	"lull/test/lab"
	"lull/test/lab/need"
)

// rootsOf records a command, and returns its roots' texts.
func rootsOf(t *testing.T, command []string) (texts string) {
	path := filepath.Join(t.ArtifactDir(), "run.lull")
	record(t, path, words("run", "--tier", "ebpf", "--every-call", "--"), command)
	for _, root := range decode[analyze.Report](t, "report", "--json", path).Roots {
		texts += root.Text + "\n"
	}
	return texts
}

func TestASleepAfterARefusedCallIsARetry(t *testing.T) {
	need.Root(t)
	need.Program(t, "perl")
	lock := write(t, filepath.Join(t.TempDir(), "wanted"), "")
	// Two descriptors of one file exclude each other.
	// The stack of a sleep that follows so many others is seldom sampled.
	const once = `open A, $ARGV[0]; open B, $ARGV[0]; flock A, 2; sleep 0 for 1..50; flock B, 6 or sleep 1`
	if said := rootsOf(t, words("perl", "-e", once, lock)); !strings.Contains(said, "it is a retry: a call on wanted is refused") {
		t.Errorf("of one long sleep, it says %s", said)
	}
	const retrying = `open A, $ARGV[0]; open B, $ARGV[0]; flock A, 2; for (1..20) { flock B, 6 or select undef, undef, undef, 0.02 }`
	if said := rootsOf(t, words("perl", "-e", retrying, lock)); !strings.Contains(said, "it is a retry: a call on wanted is refused") {
		t.Errorf("the roots are\n%s", said)
	}
}

func TestWhoeverEvictsAFileIsNamed(t *testing.T) {
	need.Root(t)
	data := lab.Disk(t, "ext4").File("data", 32*mib)
	neighbour(t, "sweeper", shell("for i in $(seq 1000); do dd if=%s iflag=nocache count=0 status=none; sleep 0.01; done", data)...)
	if said := rootsOf(t, shell("for i in $(seq 80); do cat %s; done >/dev/null", data)); !strings.Contains(said, "since dd evicts them") {
		t.Errorf("the roots are\n%s", said)
	}
}
