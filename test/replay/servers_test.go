package replay_test

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"lull/analyze"
	"lull/analyze/cause"
)

// diffOfServers compares redacted recordings of a real server, made with attach before and during an incident.
func diffOfServers(t *testing.T, name string) *analyze.Diff {
	t.Helper()
	var diff analyze.Diff
	pair := "testdata/servers/" + name
	if err := json.Unmarshal(lull(t, "diff", "--json", pair+"-base.lull", pair+"-new.lull"), &diff); err != nil {
		t.Fatal(err)
	}
	return &diff
}

func TestIncidentsOfServersHaveTheirRoots(t *testing.T) {
	for name, want := range map[string]struct {
		cause         cause.Cause
		text, finding string
	}{
		// pgbouncer's pool has 2 connections and not 20, for 16 clients.
		"small-pool": {cause.Network, "queue inside it for its 2 connections", "bottleneck"},
		// The link between gunicorn and its database drops 3% of the packets.
		"packet-loss": {cause.Network, "waiting for lost packets", "packet-loss"},
		// gunicorn's backlog is 8 and not 2,048, and its clients come in bursts.
		"full-backlog": {cause.Network, "backlog of 8, overflows", "listen-overflow"},
		// Another program writes to etcd's disk. etcd's gateway calls etcd, so its requests form a ring.
		"disk-hog": {cause.Sync, "of writes by", "neighbour"},
	} {
		t.Run(name, func(t *testing.T) {
			diff := diffOfServers(t, name)
			if first := diff.Roots[0]; diff.Verdict != analyze.Slower || first.Share < 0.5 || first.Cause != want.cause || !strings.Contains(first.Text, want.text) {
				t.Errorf("it is %s, for %.2f through %s: %s", diff.Verdict, first.Share, first.Cause, first.Text)
			}
			if !slices.ContainsFunc(diff.Findings, func(f analyze.Finding) bool { return f.ID == want.finding }) {
				t.Errorf("no finding is %s: %v", want.finding, diff.Findings)
			}
		})
	}
}

// Another program writes to etcd's disk, and nearly all of its bursts fall between the windows.
func TestWritesThatNoWindowSawAreNotTheWorkloads(t *testing.T) {
	diff := diffOfServers(t, "unseen-hog")
	if diff.Roots[0].Cause != cause.Sync || slices.ContainsFunc(diff.Findings, func(f analyze.Finding) bool { return f.ID == "amplification" }) {
		t.Errorf("the first root is %q, with %v", diff.Roots[0].Text, diff.Findings)
	}
	if at := slices.IndexFunc(diff.Checks, func(c analyze.Check) bool { return c.ID == "more-requests" }); diff.Checks[at].Verdict != "unknown" {
		t.Errorf("that it makes more requests is %s", diff.Checks[at].Verdict)
	}
}

// Redis runs KEYS five times a second beside a busy stranger, and the windows saw one. Its clients' mean rose from 0.13 to 2.2 ms.
func TestDearRequestsThatFewWindowsSawAreSlowerByARoughFigure(t *testing.T) {
	diff := diffOfServers(t, "seldom-seen")
	if summary := strings.Join(diff.Summary, " "); diff.Verdict != "slower" || diff.Roots[0].Cause != cause.User || !strings.Contains(summary, "may be off by a factor") {
		t.Errorf("it is %s: %s", diff.Verdict, summary)
	}
}

// nginx calls gunicorn over loopback, and one window ends between the two ends of some calls.
func TestACallThatAWindowCutsIsNotTheNetworks(t *testing.T) {
	roots := reportOfServer(t, "cut-calls").Roots
	for _, root := range roots {
		if root.Share > 0.02 && strings.Contains(root.Text, "the time is the network's") {
			t.Errorf("%.2f is in %s", root.Share, root.Text)
		}
	}
	if screen := string(lull(t, "report", "testdata/servers/cut-calls.lull")); strings.Contains(screen, "queue inside it") || !strings.Contains(screen, "queue to be accepted") {
		t.Errorf("it reads:\n%s", screen)
	}
}

// The requests that wait for the lock are open in every window.
func TestStuckRequestsMakeNoRoughMean(t *testing.T) {
	if summary := strings.Join(reportOfServer(t, "stuck-in-windows").Summary, " "); strings.Contains(summary, "may be off") {
		t.Error(summary)
	}
}

// One of an application's two routes makes 51 queries where it made one. Each is quick, and the database's time is spread over many roots.
func TestAServerThatIsOnlyCalledMoreOftenIsOneRoot(t *testing.T) {
	diff := diffOfServers(t, "many-queries")
	first, sum := diff.Roots[0], 0.0
	if len(first.Chain) != 3 || first.Share < 0.4 || !strings.Contains(first.Text, "more calls") || !strings.Contains(first.Text, "14.7 calls") {
		t.Errorf("%.2f is in %s", first.Share, first.Text)
	}
	for i, root := range diff.Roots {
		if sum += root.Share; i > 0 && root.Queued == 0 && slices.Equal(root.Chain, first.Chain) {
			t.Errorf("the database has another root: %s", root.Text)
		}
	}
	if math.Abs(sum-1) > 0.001 {
		t.Errorf("the shares sum to %.3f", sum)
	}
}

func TestThoseThatAPoolHasNoRoomForQueue(t *testing.T) {
	const clients, pool = 16, 2
	if queued := diffOfServers(t, "small-pool").Roots[0].Queued; math.Abs(queued-(clients-pool)) > 1 {
		t.Errorf("%.1f of %d clients queue for %d connections", queued, clients, pool)
	}
}

// A session took a row lock before the recording began, and PostgreSQL's 8 writers never get it. Its readers get faster.
func TestRequestsThatAreNeverAnsweredMakeAServerSlower(t *testing.T) {
	diff := diffOfServers(t, "forgotten-transaction")
	if first := diff.Roots[0]; diff.Verdict != analyze.Slower || diff.New.Requests.Waiting != 8 || first.ForWork || first.Share < 0.9 || first.Frame == "" {
		t.Errorf("it is %s, with %v waiting, for %.2f in %s", diff.Verdict, diff.New.Requests.Waiting, first.Share, first.Text)
	}
}

// Most of a healthy Redis's clients leave.
func TestLessLoadIsNotSlower(t *testing.T) {
	if diff := diffOfServers(t, "less-load"); diff.Verdict != analyze.Same || diff.ThroughputChange > -0.5 {
		t.Errorf("it is %s at %+.2f of the rate: %v", diff.Verdict, diff.ThroughputChange, diff.Summary)
	}
}

func TestNoQueueIsLongerThanTheOpenRequests(t *testing.T) {
	var report analyze.Report
	if err := json.Unmarshal(lull(t, "report", "--json", "--slowest", "1%", "testdata/servers/small-pool-new.lull"), &report); err != nil {
		t.Fatal(err)
	}
	for _, root := range slices.Concat(report.Roots, report.Requests.Typical.Roots, report.Requests.Slowest.Roots) {
		if root.Queued > report.Requests.Open {
			t.Errorf("%.1f of %.1f open requests queue in %s", root.Queued, report.Requests.Open, root.Text)
		}
	}
}

func reportOfServer(t *testing.T, name string) (report analyze.Report) {
	t.Helper()
	if err := json.Unmarshal(lull(t, "report", "--json", "testdata/servers/"+name+".lull"), &report); err != nil {
		t.Fatal(err)
	}
	return report
}

// Redis spends a fifth of a core on KEYS, and its other clients wait behind that.
func TestAServerThatIsMostlyIdleFillsNoCore(t *testing.T) {
	report := reportOfServer(t, "slow-command")
	if slices.ContainsFunc(report.Findings, func(f analyze.Finding) bool { return f.ID == "single-core" }) || report.Roots[0].Cause != cause.User {
		t.Errorf("its first root is %s, and it finds %v", report.Roots[0].Text, report.Findings)
	}
}

// A healthy etcd's gateway calls etcd, and a few requests queue while its threads compute.
func TestWorkersThatComputeAreNotToldToMultiply(t *testing.T) {
	roots := reportOfServer(t, "calls-itself").Roots
	queue := slices.IndexFunc(roots, func(r analyze.Root) bool { return r.Queued > 0 })
	if queue < 0 || roots[queue].Cause != cause.User || len(roots[queue].Actions) > 0 {
		t.Errorf("its roots are %+v", roots)
	}
}
