package replay_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"lull/analyze"
	"lull/analyze/cause"
)

// The recordings are those of TestLongStorageInGuests on Linux 6.1, redacted.
func TestStorageFaultsHaveTheirRoots(t *testing.T) {
	for name, want := range map[string]struct {
		ledger, root  cause.Cause
		text, finding string
	}{
		"lvm":        {cause.Read, cause.Read, "mostly in sda beneath it", ""},
		"crypt":      {cause.Read, cause.Block, "led by crypto_aes_decrypt", "cryptsetup benchmark"},
		"mirror":     {cause.Write, cause.Write, "to md0, mostly in sda", "md0 waits for one of its devices, sda"},
		"multipath":  {cause.Read, cause.Read, "from nvme1n2, mostly in nvme1c0n2", ""},
		"capped":     {cause.Read, cause.Read, "from vdb", "keeps to 120 requests/s"},
		"nfs":        {cause.Network, cause.Read, "nfsd: waiting for reads from sda", ""},
		"nfs-mapped": {cause.Network, cause.Read, "nfsd: waiting for reads from sda", ""},
		"dirty-v1":   {cause.DirtyLimit, cause.DirtyLimit, "", "vm.dirty_bytes is 1048576. Its memory limit does not set"},
		"dirty-v2":   {cause.DirtyLimit, cause.DirtyLimit, "", "follows its cgroup's size: memory.max"},
	} {
		t.Run(name, func(t *testing.T) {
			var diff analyze.Diff
			pair := "testdata/storage/" + name
			if err := json.Unmarshal(lull(t, "diff", "--json", pair+"-base.lull", pair+"-new.lull"), &diff); err != nil {
				t.Fatal(err)
			}
			if first := diff.Roots[0]; diff.Causes[0].Cause != want.ledger || first.Cause != want.root || !strings.Contains(first.Text, want.text) {
				t.Errorf("the top cause is %s, and the first root %s: %s", diff.Causes[0].Cause, first.Cause, first.Text)
			}
			says := func(f analyze.Finding) bool { return strings.Contains(f.Text+f.Try, want.finding) }
			if want.finding != "" && !slices.ContainsFunc(diff.Findings, says) {
				t.Errorf("no finding says %q: %v", want.finding, diff.Findings)
			}
			cleared := func(c analyze.Check) bool { return c.ID == "device-slower" && c.Verdict == analyze.RuledOut }
			if want.root != cause.DirtyLimit && slices.ContainsFunc(diff.Checks, cleared) {
				t.Error("a slower device is ruled out")
			}
		})
	}
}
