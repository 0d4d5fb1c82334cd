package guest

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"lull/internal/text/shell"
	"lull/test/lab/need"
)

// Inside reports whether this process runs in a guest, where global settings are safe to change.
func Inside() bool { return os.Getenv("LULL_GUEST") == "1" }

// Run boots a guest and returns its script's output. It ends the test unless the script succeeds.
func Run(t testing.TB, kernel Kernel, options Options) string {
	t.Helper()
	result, err := Boot(t.Context(), kernel, options)
	switch {
	case errors.Is(err, ErrMissing):
		need.Missing(t, err.Error())
	case err != nil:
		t.Fatalf("%v\n%s", err, indent(result.Output))
	case result.Status != 0:
		t.Fatalf("guest %s: exit status %d\n%s\n%s", kernel, result.Status, indent(result.Output), result.Console)
	}
	return result.Output
}

// Tests runs top-level tests of the calling package in each kernel, one boot for each.
// The guest gets the running test binary and the package's testdata, and runs options.Script first.
// Inside a guest it does nothing.
func Tests(t *testing.T, options Options, names ...string) {
	t.Helper()
	if Inside() {
		return
	}
	if options.Kernels == nil {
		options.Kernels = Kernels
	}
	for _, kernel := range options.Kernels {
		t.Run("linux-"+string(kernel), func(t *testing.T) {
			t.Parallel() // a guest uses one core
			TestsOn(t, kernel, options, names...)
		})
	}
}

// Enter makes the calling top-level test one that runs only in the guests:
//
//	if !guest.Enter(t, guest.Options{}) {
//		return
//	}
func Enter(t *testing.T, options Options) (inside bool) {
	t.Helper()
	Tests(t, options, t.Name())
	return Inside()
}

// TestsOn is Tests for one kernel.
func TestsOn(t testing.TB, kernel Kernel, options Options, names ...string) {
	t.Helper()
	binary, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	options.Programs = append(slices.Clone(options.Programs), binary)
	options.Env = append(slices.Clone(options.Env), "CI="+os.Getenv("CI"))
	files := map[string]string{}
	if isDirectory("testdata") {
		files["testdata"] = "testdata"
	}
	maps.Copy(files, options.Files)
	options.Files = files
	options.Script = fmt.Sprintf("set -e\n%s\n%s -test.v -test.run %s",
		options.Script, shell.Quote("/usr/bin/"+filepath.Base(binary)), shell.Quote("^("+strings.Join(names, "|")+")$"))

	output := Run(t, kernel, options)
	t.Log("\n" + indent(output))
	for _, name := range names {
		switch verdict(output, name) {
		case "PASS":
		case "SKIP":
			need.Missing(t, name+" was skipped in the guest")
		default:
			t.Errorf("%s did not run in the guest", name)
		}
	}
}

func verdict(output, test string) string {
	match := regexp.MustCompile(`--- (\w+): ` + regexp.QuoteMeta(test) + ` \(`).FindStringSubmatch(output)
	if match == nil {
		return ""
	}
	return match[1]
}

// indent keeps the guest's test output from being taken for this process's own.
func indent(output string) string {
	return "| " + strings.ReplaceAll(strings.TrimSuffix(output, "\n"), "\n", "\n| ")
}
