package html

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"lull/analyze"
	"lull/internal/text/plain"
	"lull/recording"
	"lull/test/rendertest"
)

func written(t *testing.T, p *page) string {
	t.Helper()
	var out bytes.Buffer
	if err := p.write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func wantParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("missing %q", part)
		}
	}
}

func near(a, b float64) bool { return math.Abs(a-b) < 1e-6 }

func TestWaterfallJoinsTheTwoThroughputs(t *testing.T) {
	diff := rendertest.Diff()
	rows := changeChart(diff).Rows
	first, last := rows[0].Spans[0], rows[len(rows)-1].Spans[0]
	if ratio := last.Width() / first.Width(); !near(ratio, 1+diff.ThroughputChange) {
		t.Errorf("the last bar is %v of the first", ratio)
	}
	level := first.To
	for _, r := range rows[1 : len(rows)-1] {
		step := r.Spans[0]
		if !near(step.From, level) || step.Left() < 0 || step.Left()+step.Width() > 1+1e-9 {
			t.Errorf("%s runs from %v to %v, after a step to %v", r.Label, step.From, step.To, level)
		}
		if gained := r.Label == "cpu.copy"; gained != (step.Kind == hollow) || gained != strings.HasPrefix(r.Value, "+") {
			t.Errorf("%s is %s and says %s", r.Label, step.Kind, r.Value)
		}
		level = step.To
	}
	if !near(level, last.To) {
		t.Errorf("the steps end at %v, and the new bar at %v", level, last.To)
	}
}

func TestWaterfallOfRunsStepsInTime(t *testing.T) {
	diff := rendertest.Diff()
	diff.New.Work.Unit, diff.Base.WallSeconds, diff.New.WallSeconds = "runs", 1, 2
	rows := changeChart(diff).Rows
	if got := []string{rows[0].Value, rows[1].Value, rows[len(rows)-1].Value}; !slices.Equal(got, []string{"1 s", "+828 ms", "2 s"}) {
		t.Errorf("got %q", got)
	}
}

func TestCloseTotalsShowCostsAndNoShares(t *testing.T) {
	diff := rendertest.Diff()
	diff.HasShares = false
	if top := changeChart(diff).Rows[0]; top.Label != "idle.read" || top.Value != "0.21" || top.Note != "3.49" {
		t.Errorf("got %+v", top)
	}
}

func TestPageReadsWithoutScripts(t *testing.T) {
	diff := rendertest.Diff()
	diff.Base.Throughputs, diff.New.Throughputs = []float64{670e6, 680e6, 690e6}, []float64{180e6, 184e6, 188e6}
	text := regexp.MustCompile(`(?s)<script.*?</script>|<style.*?</style>`).ReplaceAllString(written(t, diffPage(diff)), "")
	order := []string{"<h1", "Throughput fell 73%", "−411 MB/s", "Not it", "read_ahead_kb 1024", "<pre>echo 1024", "take turns", "Repeats"}
	for _, part := range order {
		var found bool
		if _, text, found = strings.Cut(text, part); !found {
			t.Fatalf("%q is missing or out of order", part)
		}
	}
	// 4.30 is Student's t for two degrees of freedom: 4.30 × 10 / √3 is 25.
	wantParts(t, text, `class="whisker"`, "655 MB/s to 705 MB/s")
	if dots := strings.Count(text, "<circle"); dots != 6 {
		t.Errorf("got %d dots for 6 runs", dots)
	}
}

func TestMissingViewsSayWhy(t *testing.T) {
	for tier, reason := range map[recording.Tier]string{
		recording.TierImported: "imported data", recording.TierProc: "needs the ebpf tier", recording.TierEBPF: "no disk request",
	} {
		report := &analyze.Report{Tier: tier, WallSeconds: 1, Ledger: []analyze.Entry{{Cause: "unknown", Seconds: 1, Share: 1}}}
		p := reportPage(report)
		missing := p.Views[0].Missing
		if at := slices.IndexFunc(missing, func(line string) bool { return strings.HasPrefix(line, "Request sizes") }); at < 0 || !strings.Contains(missing[at], reason) {
			t.Errorf("%s: got %q", tier, missing)
		}
		text := written(t, p)
		wantParts(t, text, "Flame graph: the input has no stacks.")
		if strings.Contains(text, `data-root="`) || len(p.Views[0].Evidence) > 0 {
			t.Errorf("%s: the page offers what it does not have", tier)
		}
	}
}

func TestHostileTextIsEscaped(t *testing.T) {
	p := reportPage(rendertest.HostileReport())
	p.Links = []Link{{rendertest.Hostile, "javascript:alert(1)"}}
	text := written(t, p)
	if strings.Contains(text, "<img") || strings.Contains(text, "javascript:") || strings.Count(text, "</script>") != 2 {
		t.Error("markup got through")
	}
	if strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && plain.Unsafe(r) }) {
		t.Error("a control character got through")
	}
	wantParts(t, text, "&lt;/script&gt;&lt;img src=x")
}

func TestPolicyAllowsThePagesOwnCodeAlone(t *testing.T) {
	text := written(t, reportPage(rendertest.Report()))
	for _, pattern := range []string{`<style>(.*?)</style>`, `<script type="module">(.*?)</script>`} {
		sum := sha256.Sum256([]byte(regexp.MustCompile("(?s)" + pattern).FindStringSubmatch(text)[1]))
		wantParts(t, Policy(), base64.StdEncoding.EncodeToString(sum[:]))
	}
	if strings.Contains(Policy(), "unsafe") || strings.Contains(text, ` style="`) {
		t.Error("the page needs a lax policy")
	}
}

func TestHeadlineIsTheAnswer(t *testing.T) {
	report, diff := rendertest.Report(), rendertest.Diff()
	report.Summary = []string{"Throughput was 184 MB/s.", "64% is idle. It could reach 511 MB/s."}
	if v := reportView(newNames(), report); v.Lead != "Throughput was 184 MB/s" || v.Headline != "64% is idle" || !slices.Equal(v.Summary, []string{"It could reach 511 MB/s."}) {
		t.Errorf("got %q, %q, %q", v.Lead, v.Headline, v.Summary)
	}
	diff.Summary = append([]string{"Only read is slower:"}, diff.Summary...)
	if v := diffView(newNames(), diff); v.Lead != "Only read is slower:" || !strings.HasPrefix(v.Headline, "Throughput fell") {
		t.Errorf("got %q, %q", v.Lead, v.Headline)
	}
}

func TestHistogramKeepsAnEvenScaleAndALoneSide(t *testing.T) {
	// Only the new side used a disk.
	evidence := diffView(newNames(), rendertest.Diff()).Evidence
	c := evidence[slices.IndexFunc(evidence, func(c *chart) bool { return c.Title == "Request latency" })]
	var got []string
	for _, r := range c.Rows {
		got = append(got, r.Label+"="+r.Note)
	}
	if !slices.Equal(got, []string{"8.19 µs=87%", "16.4 µs=", "32.8 µs=13%"}) || c.NoteHeading != "new" {
		t.Errorf("got %q under %q", got, c.NoteHeading)
	}
}

func TestAdviceHasAHeading(t *testing.T) {
	report := rendertest.Report()
	report.Findings = []analyze.Finding{{Text: "Others ran.", Try: "Move them."}}
	wantParts(t, written(t, reportPage(report)), "<li>Others ran.</li>", "<h2>Try</h2><p>Move them.</p>")
}
