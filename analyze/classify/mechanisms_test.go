package classify_test

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"lull/analyze/classify"
	"lull/recording"
)

func framesNamed(names ...string) (frames []recording.Frame) {
	for _, name := range names {
		frames = append(frames, recording.Frame{Function: name})
	}
	return frames
}

func TestEachMechanismIsWellFormedAndCanApply(t *testing.T) {
	ids, classifier := map[string]bool{}, classify.New()
	for _, m := range classify.Mechanisms() {
		if ids[m.ID] || m.Says == "" || utf8.RuneCountInString(m.Says) > 110 || strings.HasSuffix(m.Says, ".") ||
			!slices.Contains([]string{"", "waiting", "running"}, m.When) || !slices.Contains([]string{"", "program", "setting", "measure"}, m.Kind) {
			t.Errorf("%+v breaks the rules at the top of the table", m)
		}
		if !slices.ContainsFunc(classify.Mechanisms(), func(whole *classify.Mechanism) bool { return whole.ID == m.Whole() && whole.Within == "" }) {
			t.Errorf("%s is within %s, which is no whole entry", m.ID, m.Within)
		}
		ids[m.ID] = true
		applies := func(pattern string) bool {
			names := slices.Concat([]string{pattern}, m.With[:min(1, len(m.With))])
			for i := range names {
				names[i] = strings.ReplaceAll(names[i], "*", "x")
			}
			first, _ := classifier.Mechanism(framesNamed(names...), m.When == "waiting")
			return first == m
		}
		if !slices.ContainsFunc(m.Frames, applies) {
			t.Errorf("an earlier entry takes every stack of %s", m.ID)
		}
	}
}

func TestTheFirstMechanismThatAppliesWins(t *testing.T) {
	for stack, want := range map[string]string{
		"shrink_node try_to_free_pages handle_mm_fault runtime.gcBgMarkWorker": "direct-reclaim",
		"try_to_compact_pages do_huge_pmd_anonymous_page handle_mm_fault":      "huge-page-compaction",
		"try_to_compact_pages kmalloc":                                         "direct-compaction",
		"vfs_read main":                                                        "",
	} {
		got := ""
		if m, _ := classify.New().Mechanism(framesNamed(strings.Fields(stack)...), false); m != nil {
			got = m.ID
		}
		if got != want {
			t.Errorf("%s is %q, want %q", stack, got, want)
		}
	}
}
