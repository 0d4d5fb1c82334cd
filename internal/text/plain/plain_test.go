package plain

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		"naïve µs 界":      "naïve µs 界",
		"a\x1b[2Jb\r\x7f": `a\x1b[2Jb\x0d\x7f`,
		"\u202eabc\u009b": `\u202eabc\u009b`,
		"cut\xe2\x82":     `cut\xe2\x82`,
	} {
		if got := Text(text); got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestAnyTextWrapsSafelyAndWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := Text(rapid.String().Draw(t, "text") + string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")))
		columns := rapid.IntRange(2, 20).Draw(t, "columns")
		lines := Wrap(text, columns)
		for _, line := range append(lines, Shorten(text, columns)) {
			if Width(line) > columns || !utf8.ValidString(line) || strings.ContainsFunc(line, Unsafe) {
				t.Fatalf("bad line %q", line)
			}
		}
		if strings.ReplaceAll(strings.Join(lines, ""), " ", "") != strings.ReplaceAll(text, " ", "") {
			t.Fatalf("%q lost text", lines)
		}
	})
}

func TestFiguresStayWithTheirUnits(t *testing.T) {
	if got := strings.Join(Wrap("requests of 4.29 KiB, 12 seconds", 17), "|"); got != "requests of|4.29 KiB, 12|seconds" {
		t.Errorf("got %q", got)
	}
	if got := BindUnits("9 µs, 12 seconds, 28 MB/s"); got != "9\u00a0µs, 12 seconds, 28\u00a0MB/s" {
		t.Errorf("got %q", got)
	}
}
