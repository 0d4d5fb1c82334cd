//go:build linux

package screen

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"lull/analyze"
	"lull/internal/text/plain"
	"lull/internal/top"
	"lull/test/rendertest"
)

func snapshotOf(t testing.TB, names ...string) *top.Snapshot {
	snapshot, rec := &top.Snapshot{}, rendertest.Recording("reader", rendertest.Stretch{Slices: 3})
	report, err := analyze.Explain(rec, analyze.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for i, name := range names {
		snapshot.Rows = append(snapshot.Rows, top.Row{
			Key: name, Name: name, PID: i + 1, Split: top.Split{Lost: 1 / float64(i+1)}, Throughput: float64(i + 1), WorkUnit: "bytes",
			Roots: []analyze.Root{{Text: name + ": " + strings.Repeat("root of "+name+" ", 20)}}, Report: report, Recording: rec,
		})
	}
	return snapshot
}

func (m *model) after(keys ...string) string {
	for _, key := range keys {
		m.press(key)
	}
	var text strings.Builder
	for _, l := range m.view() {
		fmt.Fprintln(&text, l)
	}
	return text.String()
}

func TestKeys(t *testing.T) {
	m := &model{width: 80, height: 24}
	want := func(screen string, inOrder ...string) {
		t.Helper()
		rest := screen
		for _, text := range inOrder {
			var found bool
			if _, rest, found = strings.Cut(rest, text); !found {
				t.Fatalf("want %q in this order:\n%s", inOrder, screen)
			}
		}
	}
	want(m.after("Enter", "d", "b", "Down"), "Recording")
	m.take(snapshotOf(t, "pear", "apple", "quince"))
	want(m.after(), "pear", "apple", "quince")
	want(m.after("s"), "quince", "apple", "pear", "by throughput")
	want(m.after("s", "s"), "apple", "pear", "quince")
	want(m.after("/", "q", "w", "Enter"), "No row matches qw")
	want(m.after("Esc", "Down", "d"), "pear (1)", "There is no baseline")

	m.after("b", "p")
	m.take(snapshotOf(t, "fig", "pear"))
	want(m.after("Esc"), "quince", "paused")
	want(m.after("p"), "fig", "pear", "was 1 B/s")
	want(m.after("Home", "d"), "fig (1)", "It had no work when")
	m.take(snapshotOf(t))
	want(m.after(), "fig (1)", "last seen")
	want(m.after("Esc"), "Nothing is losing time")

	var many []string
	for i := range 20 {
		many = append(many, fmt.Sprintf("row%02d", i))
	}
	m.take(snapshotOf(t, many...))
	want(m.after("End"), "row19", "and 12 more")
}

func TestAnyKeysAndNamesStayOnTheScreen(t *testing.T) {
	snapshot := snapshotOf(t, "\x1b[2Jevil\n", "日本語のとても長いプロセスの名前です日本語のとても長い", "\xff\u202e", "")
	keys := strings.Fields("Up Down PgDn PgUp End Enter Tab Backtab Esc Backspace s / p b d g ? 語 \x1b")
	rapid.Check(t, func(t *rapid.T) {
		m := &model{width: rapid.IntRange(0, 130).Draw(t, "width"), height: rapid.IntRange(1, 50).Draw(t, "height")}
		m.take(snapshot)
		for _, key := range rapid.SliceOfN(rapid.SampledFrom(keys), 1, 12).Draw(t, "keys") {
			lines := strings.Split(strings.TrimSuffix(m.after(key), "\n"), "\n")
			for _, text := range lines[:len(lines)-1] {
				if len(lines) != m.height || text != plain.Text(text) || m.width >= 80 && plain.Width(text) > m.width {
					t.Fatalf("%d lines, among them %q", len(lines), text)
				}
			}
		}
	})
}

func TestStuckRequestsAndMissedCountsAreShown(t *testing.T) {
	snapshot := snapshotOf(t, "db")
	snapshot.Rows[0].Requests, snapshot.Missed = &top.Requests{Role: "server", Waiting: 8, Oldest: 41}, map[string]float64{"replies": 1200}
	text := plain.Text(strings.Join(strings.Fields(Text(snapshot, 80)), " "))
	for _, want := range []string{"8 requests have had no reply for up to 41", "Lull missed 1,200 replies"} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from: %s", want, text)
		}
	}
}
