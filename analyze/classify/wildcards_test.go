//go:build linux

package classify

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lull/analyze/cause"
	"lull/analyze/internal/symbol"
	"lull/test/lab/guest"
)

// A kernelSymbol is a function of a real kernel. The address has a fixed width, so it sorts as text.
type kernelSymbol struct{ address, name string }

func kernelSymbols(t *testing.T, kernel guest.Kernel) (all []kernelSymbol) {
	options := guest.Options{Modules: []string{"xfs", "fuse"}, Script: `grep ' [tT] ' /proc/kallsyms | grep -v ' __pfx_'`}
	for line := range strings.Lines(guest.Run(t, kernel, options)) {
		if fields := strings.Fields(line); len(fields) >= 3 {
			all = append(all, kernelSymbol{fields[0], fields[2]})
		}
	}
	return all
}

// A wildcard is a pattern with a star, and the cause that its rule gives, if it gives one.
type wildcard struct {
	pattern string
	cause   cause.Cause
}

func matchesOfWildcards(symbols []kernelSymbol) map[wildcard][]kernelSymbol {
	matches := map[wildcard][]kernelSymbol{}
	for _, s := range symbols {
		name := symbol.Plain(s.name)
		for length := range min(keyLength, len(name)) + 1 {
			for _, g := range builtIn().index.globs[name[:length]] {
				if g.rule != nil && g.matches(name) {
					w := wildcard{strings.Join(g.parts, "*"), g.rule.cause}
					matches[w] = append(matches[w], s)
				}
			}
		}
	}
	return matches
}

// TestWildcardsAmongRealSymbols lists what each wildcard matches, in a file that -artifacts keeps.
// Reclaim owns all that it calls, so a stray match costs most there: its wildcards must stay within mm/.
func TestWildcardsAmongRealSymbols(t *testing.T) {
	for _, kernel := range guest.Kernels {
		t.Run(string(kernel), func(t *testing.T) {
			t.Parallel()
			symbols := kernelSymbols(t, kernel)
			addressOf := func(name string) string {
				at := slices.IndexFunc(symbols, func(s kernelSymbol) bool { return s.name == name })
				if at < 0 {
					t.Fatalf("the kernel has no %s", name)
				}
				return symbols[at].address
			}
			// The linker keeps the order of the sources: mm/ begins with filemap.c and mempool.c, and fs/open.c follows it.
			first, last := addressOf("filemap_fault"), addressOf("vfs_truncate")
			initFirst, initLast := addressOf("_sinittext"), addressOf("_einittext")
			var listing []string
			for w, matches := range matchesOfWildcards(symbols) {
				names := map[string]bool{}
				for _, s := range matches {
					names[symbol.Plain(s.name)] = true
					placedApart := strings.Contains(s.name, ".cold") || initFirst <= s.address && s.address < initLast
					if outside := s.address < first || s.address > last; w.cause == cause.Reclaim && outside && !placedApart {
						t.Errorf("%s matches %s, which is no part of mm/", w.pattern, s.name)
					}
				}
				listing = append(listing, fmt.Sprintf("%s (%s): %s\n", w.pattern, w.cause, strings.Join(slices.Sorted(maps.Keys(names)), " ")))
			}
			slices.Sort(listing)
			if err := os.WriteFile(filepath.Join(t.ArtifactDir(), "wildcards.txt"), []byte(strings.Join(listing, "")), 0o644); err != nil {
				t.Fatal(err)
			}
		})
	}
}
