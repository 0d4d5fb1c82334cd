//go:build linux

package compat_test

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"lull/recording"
	"lull/test/lab"
	"lull/test/rendertest"
)

func lull(t *testing.T, args ...string) string {
	t.Helper()
	return lab.Run(t, append([]string{lab.Binary(t)}, args...)...)
}

var (
	commandLine = regexp.MustCompile(`(?m)^  ([a-z-]+) `)
	flagLine    = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)( \S+)?`)
)

// walkHelp lists a command, its flags with their shorthands and the kinds of their values, and the same of the commands below it.
func walkHelp(t *testing.T, path ...string) []string {
	name, help := strings.Join(append([]string{"lull"}, path...), " "), lull(t, append(slices.Clone(path), "--help")...)
	found := []string{name}
	_, flags, _ := strings.Cut(help, "\nFlags:\n")
	for _, flag := range flagLine.FindAllStringSubmatch(flags, -1) {
		found = append(found, name+" "+flag[2]+flag[3])
		if flag[1] != "" {
			found = append(found, name+" "+flag[1]+" is "+flag[2])
		}
	}
	_, commands, _ := strings.Cut(help, "\nAvailable Commands:\n")
	commands, _, _ = strings.Cut(commands, "\n\n")
	for _, command := range commandLine.FindAllStringSubmatch(commands, -1) {
		found = append(found, walkHelp(t, append(slices.Clone(path), command[1])...)...)
	}
	return found
}

func TestCommandsAndFlags(t *testing.T) { stillThere(t, "commands", walkHelp(t)) }

// The keys below the top level are held by TestJSONTypes.
func TestCommandsPrintTheirKeys(t *testing.T) {
	probe := filepath.Join(t.TempDir(), "probe.lull")
	steps := rendertest.Recording("lull", rendertest.Stretch{Phase: "raw-read", Slices: 2}, rendertest.Stretch{Phase: "direct-read", Slices: 2})
	if err := recording.WriteFile(probe, steps); err != nil {
		t.Fatal(err)
	}
	var found []string
	for name, args := range map[string][]string{
		"report": {"report", recordings + "dsync-new.lull"},
		"diff":   {"diff", recordings + "dsync-base.lull", recordings + "dsync-new.lull"},
		"server": {"report", format2 + "server.lull"},
		"ab":     {"diff", format2 + "ab.lull"},
		"probe":  {"report", probe},
		"import": {"import", "../../internal/importer/testdata/history/parisc-bonnie.txt"},
		"doctor": {"doctor"},
	} {
		found = append(found, keys(t, name, []byte(lull(t, append(args, "--json")...)))...)
	}
	stillThere(t, "outputs", found)
}
