//go:build linux

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"lull/test/lab"
	"lull/test/lab/need"
)

var (
	typedLine    = regexp.MustCompile(`(?m)^    \$ (.*)$`)
	colourChange = regexp.MustCompile("\x1b\\[[\\d;]*m")
)

// typedIn returns the commands that a page tells its reader to type.
func typedIn(page string) (script string) {
	for _, line := range typedLine.FindAllStringSubmatch(page, -1) {
		script += line[1] + "\n"
	}
	return script
}

func TestTutorial(t *testing.T) {
	need.Root(t)
	for _, program := range []string{"mkfs.ext4", "losetup", "blockdev"} {
		need.Program(t, program)
	}
	page, err := os.ReadFile("../../docs/tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	steps, cleanUp, found := strings.Cut(strings.ReplaceAll(string(page), "/var/tmp", lab.Dir(t)), "## Clean up")
	if !found {
		t.Fatal("the tutorial does not clean up")
	}
	bin := t.TempDir()
	if err := os.Symlink(lab.Binary(t), filepath.Join(bin, "lull")); err != nil {
		t.Fatal(err)
	}
	// At nice -20, for its session too, other work on the machine does not become the answer.
	// The clean-up also follows a step that fails.
	screen := onTerminal(t, "export NO_COLOR=1 PATH="+bin+":$PATH; renice -n -20 $$; echo -20 >/proc/$$/autogroup\n"+
		"clean_up() {\nset +e; echo 'Go ahead? is past'\n"+typedIn(cleanUp)+"echo cleaned up\n}\n"+
		"trap clean_up EXIT; set -e\n"+typedIn(steps))
	answer := "y\n"
	for _, path := range plannedPath.FindAllStringSubmatch(colourChange.ReplaceAllString(screen.shows("Go ahead?"), ""), -1) {
		if !ownPath.MatchString(path[1]) {
			answer = "n\n"
		}
	}
	screen.press(answer)
	ended := screen.wait()
	shown := screen.shows("cleaned up")
	t.Log(shown)
	if answer != "y\n" {
		t.Skip("the plan has a setting that is not this test's to change")
	}
	ended.want(0)
	rest := strings.Join(strings.Fields(shown), " ")
	for _, said := range []string{
		"cksum",                                                   // top
		"cksum: waiting for reads from loop", "Turn readahead on", // attach
		"Confirmed", "Every setting is as it was", // prove
		"Throughput fell", "read_ahead_kb", // diff
	} {
		if _, rest, found = strings.Cut(rest, said); !found {
			t.Fatalf("the tutorial's output lacks %q", said)
		}
	}
}
