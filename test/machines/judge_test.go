package machines

import (
	"encoding/json"
	"math"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"lull/analyze"
	"lull/analyze/action"
	"lull/analyze/cause"
	"lull/test/lab"
)

// clockLead is by how much the database's clock is ahead.
const clockLead = 5 * time.Second

// faults has what the first root must say of each that guest/functions.sh plants, and how its chain must begin.
var faults = map[string]struct{ chain, says string }{
	"disk": {"nginx@web1 app@web1 postgres@db1", `io\.max = .*wiops=6\b`},
	"lock": {"nginx@web1 app@web1 postgres@db1", `waits for a row lock`},
	"wire": {"nginx@web1 app@web1", `the time is the network's, and not that server's \(.*a round trip of (4[5-9]|[56]\d)\d ms`},
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func lull(t *testing.T, args ...string) string {
	t.Helper()
	return lab.Run(t, append([]string{lab.Binary(t)}, args...)...)
}

// joined joins the two recordings whose paths start with a prefix, and checks the clocks if it aligned them.
func joined(t *testing.T, prefix string) (path string, aligned bool) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "all.lull")
	said, err := exec.Command(lab.Binary(t), "join", "-o", path, prefix+"-web1.lull", prefix+"-db1.lull").CombinedOutput()
	if t.Logf("%s", said); err != nil {
		t.Fatal(err)
	}
	found := regexp.MustCompile(`Its clock is (\S+) ahead`).FindSubmatch(said)
	if found == nil {
		return path, !strings.Contains(string(said), "do not tell")
	}
	if lead, _ := time.ParseDuration(string(found[1])); (lead - clockLead).Abs() > clockLead/20 {
		t.Errorf("the clock is %v ahead, not %v", clockLead, lead)
	}
	return path, true
}

// judgeFiles takes the recordings of one route, as in "testdata/nat" for testdata/nat-disk-web1.lull.
func judgeFiles(t *testing.T, route string, exact bool) {
	healthy, _ := joined(t, route+"-healthy")
	for fault := range faults {
		t.Run(fault, func(t *testing.T) {
			slow, aligned := joined(t, route+"-"+fault)
			if exact && !aligned {
				t.Error("the clocks were not aligned")
			}
			judgeDiff(t, fault, lull(t, "diff", "--json", healthy, slow))
			var report analyze.Report
			must(t, json.Unmarshal([]byte(lull(t, "report", "--json", slow)), &report))
			judgeRoots(t, fault, report.Roots)
		})
	}
}

func judgeDiff(t *testing.T, fault, text string) {
	t.Helper()
	var diff analyze.Diff
	must(t, json.Unmarshal([]byte(text), &diff))
	if diff.Verdict != analyze.Slower {
		t.Errorf("the verdict is %s: %v", diff.Verdict, diff.Summary)
	}
	judgeRoots(t, fault, diff.Roots)
}

func judgeRoots(t *testing.T, fault string, roots []analyze.Root) {
	t.Helper()
	want, first := faults[fault], roots[0]
	t.Logf("%.0f%% %s", 100*first.Share, first.Text)
	if !strings.HasPrefix(strings.Join(first.Chain, " "), want.chain) || !regexp.MustCompile(want.says).MatchString(first.Text) {
		t.Errorf("the first root is not the planted one")
	}
	var atServer, onNetwork, asleep float64
	for _, root := range roots {
		switch {
		case slices.Contains(root.Chain, "postgres@db1"):
			if atServer += root.Share; root.Cause == cause.Sleep {
				asleep += root.Share
			}
		case strings.Contains(root.Text, "the time is the network's"):
			onNetwork += root.Share
		}
		if slices.ContainsFunc(root.Actions, func(a action.Action) bool { return strings.Contains(a.Command, "db1") }) {
			t.Errorf("a command is for the other machine: %+v", root.Actions)
		}
	}
	t.Logf("%.0f%% at the server, %.0f%% on the network", 100*atServer, 100*onNetwork)
	guilty, innocent := atServer, onNetwork
	if fault == "wire" {
		guilty, innocent = onNetwork, atServer
	}
	if guilty < 0.5 || math.Abs(innocent) > 0.15 {
		t.Errorf("the fault's side has %.2f, and the other %.2f", guilty, innocent)
	}
	// Most of the server's time in requests is the second client's, in pg_sleep.
	if fault != "lock" && asleep > 0.01 {
		t.Errorf("%.2f is the second client's", asleep)
	}
}

func TestTheFaultsOfTwoKernelsHaveTheirRoots(t *testing.T) {
	t.Run("nat", func(t *testing.T) { judgeFiles(t, "testdata/nat", true) })
	t.Run("daemon", func(t *testing.T) { judgeFiles(t, "testdata/daemon", false) })
}

func TestAJoinedRecordingIsRedactedAndExported(t *testing.T) {
	slow, _ := joined(t, "testdata/nat-disk")
	for _, args := range [][]string{{"report", "--all"}, {"report", "--json"}, {"export", "--format", "html", "-o", "-"}, {"export", "--format", "folded", "-o", "-"}} {
		if text := lull(t, append(args, slow)...); !strings.Contains(text, "postgres@db1") {
			t.Errorf("%v does not name the server", args)
		}
		if found := regexp.MustCompile(`.{0,60}\b(web1|db1|postgres|10\.0\.0\.\d+|cgroup/service)\b.{0,60}`).FindString(lull(t, append(args, "--redact", slow)...)); found != "" {
			t.Errorf("%v --redact has %q", args, found)
		}
	}
	if text := lull(t, "report", "--json", "--redact", slow); !strings.Contains(text, "wiops=6") {
		t.Error("redaction lost the limit")
	}
}

func TestAloneTheWebTierNamesTheMachineToRecord(t *testing.T) {
	if text := lull(t, "report", "--json", "testdata/nat-disk-web1.lull"); !strings.Contains(text, "Record the server at 10.0.0.99:6000") {
		t.Error(text)
	}
}
