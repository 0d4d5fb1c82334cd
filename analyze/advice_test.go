package analyze_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"lull/analyze"
	"lull/analyze/action"
	"lull/internal/tunable"
	"lull/recording"
	"lull/test/scene"
)

var (
	writesData = regexp.MustCompile(`(?i)\b(fill|with zeros|defrag\w*|\w+defrag|xfs_fsr|overwrite|truncate|delete|remove|rm|mv|mkfs|fsck|fstrim|blkdiscard|wipe|shred|replace it|(put|move) the data)\b|\bof=`)
	slowsTasks = regexp.MustCompile(`(?i)\b(taskset|(re|io)?nice|kill|stop or|lower (their |its )?priority|limit them|under a limit|CPU of its own)\b`)
)

// harms lists what is wrong with the actions of some findings, given the roots of the side that they are about.
func harms(found []analyze.Finding, roots []analyze.Root, objects []analyze.Object) (faults []string) {
	working := workingTasks(roots)
	for _, finding := range found {
		if finding.Details == nil {
			continue
		}
		for _, a := range finding.Actions {
			namesFile := slices.ContainsFunc(objects, func(o analyze.Object) bool {
				return o.Kind == "file" && slices.Contains(strings.Fields(a.Text), o.Name)
			})
			for fault, holds := range map[string]bool{
				"it writes to data":                       writesData.MatchString(a.Text + " " + a.Command),
				"it changes a file of the workload":       a.Kind != action.KindMeasure && namesFile,
				"it writes a file that is no setting":     a.Kind != action.KindMeasure && a.Command != "" && (a.Setting == nil || tunable.Check(a.Setting.Name, a.Setting.Proposed, a.Setting.Present) != nil),
				"it slows tasks that it does not name":    slowsTasks.MatchString(a.Text) && len(a.TakesFrom) == 0,
				"it takes from a task that does the work": slices.ContainsFunc(a.TakesFrom, func(name string) bool { return working[name] }),
			} {
				if holds {
					faults = append(faults, fault+": "+a.Text)
				}
			}
		}
	}
	return faults
}

// workingTasks returns the first task of each root, and those that a message leads to.
func workingTasks(roots []analyze.Root) map[string]bool {
	working := map[string]bool{}
	for _, root := range roots {
		for i, name := range root.Chain {
			if i == 0 || slices.Contains([]string{"socket", "pipe", "fuse", "child", "futex"}, root.Hops[i-1]) {
				working[name] = true
			}
		}
	}
	return working
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func harmsOf(base, next *recording.Recording) []string {
	report := must(analyze.Explain(next, analyze.Options{}))
	faults := harms(report.Findings, report.Roots, report.Objects)
	if base != nil {
		faults = append(faults, harms(must(analyze.Compare(base, next, analyze.Options{})).Findings, report.Roots, report.Objects)...)
	}
	return faults
}

func TestNoActionOnARealRecordingHarms(t *testing.T) {
	paths := append(must(filepath.Glob("../test/replay/testdata/*/*.lull")), must(filepath.Glob("../recording/testdata/*/*.lull"))...)
	if len(paths) < 70 {
		t.Fatalf("only %d recordings were found", len(paths))
	}
	for _, path := range paths {
		var base *recording.Recording
		if pair, isNew := strings.CutSuffix(path, "-new.lull"); isNew {
			base = must(recording.ReadFile(pair + "-base.lull"))
		}
		next := must(recording.ReadFile(path))
		next.Runs = next.Runs[len(next.Runs)-1:] // one file may hold unlike runs
		for _, fault := range harmsOf(base, next) {
			t.Errorf("%s: %s", path, fault)
		}
	}
}

func TestNoActionOnAnySceneHarms(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		if faults := harmsOf(scene.RecordingOf(anyScene(t)), scene.RecordingOf(anyScene(t))); faults != nil {
			t.Fatal(faults)
		}
	})
}

func TestAServerBehindAProxyIsNoNeighbourThoughTheBaseHasNoPaths(t *testing.T) {
	const onSocket = "__schedule sk_wait_data tcp_recvmsg __x64_sys_recvfrom"
	base := scene.New(recording.TierEBPF)
	alone := base.Thread("client")
	base.Play(10, func() { alone.Runs(100*scene.MS, scene.InUser).Reads(100 * scene.MiB) })

	next := scene.NewTrace()
	client, proxy, server := next.Thread("client"), next.Outsider("proxy"), next.Outsider("server")
	behindServer := client.Running("")
	behindServer.State, behindServer.Peer = recording.Queued, server.ID
	for range 100 {
		next.Step(2*scene.MS, client.Running(scene.InUser))
		next.Step(2*scene.MS, client.WaitFor(proxy, onSocket), proxy.WaitFor(server, onSocket), server.Running(scene.InUser))
		next.Step(6*scene.MS, behindServer, server.Running(scene.InUser))
	}
	if faults := harmsOf(scene.RecordingOf(base), scene.RecordingOf(next.Cut(func() { client.Reads(20 * scene.MiB) }))); faults != nil {
		t.Error(faults)
	}
}

// This reaches the actions that no recording does.
func TestNoWordsOfAnActionWriteToData(t *testing.T) {
	var texts int
	for _, file := range must(filepath.Glob("internal/findings/*.go")) {
		if strings.HasSuffix(file, "_test.go") {
			continue
		}
		for node := range ast.Preorder(must(parser.ParseFile(token.NewFileSet(), file, nil, 0))) {
			// Patterns are in back quotes.
			if text, isLiteral := node.(*ast.BasicLit); isLiteral && strings.HasPrefix(text.Value, `"`) {
				texts++
				if writesData.MatchString(text.Value) || slowsTasks.MatchString(text.Value) && filepath.Base(file) != "neighbour_actions.go" {
					t.Errorf("%s: %s", file, text.Value)
				}
			}
		}
	}
	if texts < 100 {
		t.Errorf("only %d texts were found", texts)
	}
}

// A web server waits for an application, and that for a database. Both wait for a CPU behind the database and a hog.
func TestAServerFarAlongThePathIsNoNeighbour(t *testing.T) {
	const onSocket = "__schedule sk_wait_data tcp_recvmsg __x64_sys_recvfrom"
	trace := scene.NewTrace()
	web, app, db, hog := trace.Thread("web"), trace.Outsider("app"), trace.Outsider("db"), trace.Outsider("hog")
	behind := func(waiter, ahead scene.Actor) scene.State {
		return scene.State{Thread: waiter.ID, State: recording.Queued, Peer: ahead.ID}
	}
	for range 10 {
		trace.Step(10*scene.MS, web.WaitFor(app, onSocket), app.WaitFor(db, onSocket), db.Running(scene.InUser))
		trace.Step(20*scene.MS, web.WaitFor(app, onSocket), behind(app, db))
		trace.Step(40*scene.MS, behind(web, db))
		trace.Step(30*scene.MS, behind(web, hog))
	}
	report := scene.Explain(t, trace.Cut(nil))
	var taken []string
	for _, finding := range report.Findings {
		for _, a := range finding.Actions {
			if taken = append(taken, a.TakesFrom...); a.Setting != nil {
				t.Errorf("a higher %s takes from the servers", a.Setting.Name)
			}
		}
	}
	if !slices.Equal(taken, []string{"hog"}) {
		t.Errorf("the actions take from %q: %v", taken, report.Findings)
	}
}
