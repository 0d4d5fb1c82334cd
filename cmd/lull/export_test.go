package main

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/pprof/profile"
)

func TestExportedWallTimeIsTheLedgers(t *testing.T) {
	quick, stalled := savedStretches(t, quickStretch), savedStretches(t, stalledStretch)
	for _, c := range []struct {
		args   []string
		millis int64
	}{
		{[]string{stalled}, 1000},
		{[]string{"--only", "idle", stalled}, 800},
		{[]string{quick, stalled}, 777}, // the quick run needs 222 ms for the same work
	} {
		parsed, err := profile.ParseData([]byte(ask(t, "", append([]string{"export", "-o", "-"}, c.args...)...).want(0).out))
		if err != nil {
			t.Fatal(err)
		}
		wall := slices.IndexFunc(parsed.SampleType, func(kind *profile.ValueType) bool { return kind.Type == parsed.DefaultSampleType })
		var nanos int64
		for _, sample := range parsed.Sample {
			nanos += sample.Value[wall]
		}
		if (nanos+1000)/1e6 != c.millis {
			t.Errorf("%q: the total is %d ns, want %d ms", c.args, nanos, c.millis)
		}
	}
}

func TestExportPicksTheFormatByName(t *testing.T) {
	path, folder := savedStretches(t, stalledStretch), t.TempDir()
	for name, start := range map[string]string{"a.html": "<!doctype html>", "a.folded": "cpu.copy;", "a.pb.gz": "\x1f\x8b"} {
		ask(t, "", "export", "-o", filepath.Join(folder, name), path).want(0)
		if content, err := os.ReadFile(filepath.Join(folder, name)); err != nil || !strings.HasPrefix(strings.TrimSpace(string(content)), start) {
			t.Errorf("%s starts with %.30q: %v", name, content, err)
		}
	}
	if entries, _ := os.ReadDir(folder); len(entries) != 3 {
		t.Errorf("left behind: %v", entries)
	}
}

func TestExportDestroysNothing(t *testing.T) {
	path, other, earlier := savedStretches(t, stalledStretch), savedStretches(t, quickStretch), filepath.Join(t.TempDir(), "earlier.html")
	if err := os.WriteFile(earlier, []byte("earlier"), 0o600); err != nil {
		t.Fatal(err)
	}
	ask(t, "", "export", "-o", path, path).want(statusBadInput, "is an input")
	ask(t, "", "export", "-o", other, path).want(statusBadInput, "is a recording")
	ask(t, "", "export", "-o", earlier, "--phase", "absent", path).want(statusBadInput, "absent")
	ask(t, "", "export", "-o", filepath.Join(earlier+".absent", "a.html"), path).want(statusBadInput, "cannot write", "no such file")
	if content, _ := os.ReadFile(earlier); string(content) != "earlier" {
		t.Errorf("a failed export left %.30q", content)
	}
	ask(t, "", "diff", other, path).want(0, "78%")
}

func TestExportsArePrivateUnlessRedacted(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o022))
	t.Setenv("SUDO_UID", "1234")
	owner := cmp.Or(os.Geteuid(), 1234)
	path, out := savedStretches(t, stalledStretch), filepath.Join(t.TempDir(), "out")
	for _, format := range []string{"pprof", "otlp", "folded", "html"} {
		for redact, mode := range map[string]os.FileMode{"--redact=false": 0o600, "--redact": 0o644} {
			ask(t, "", "export", "--format", format, redact, "-o", out, path).want(0)
			info, err := os.Stat(out)
			if err != nil {
				t.Fatal(err)
			}
			if uid := int(info.Sys().(*syscall.Stat_t).Uid); info.Mode() != mode || uid != owner {
				t.Errorf("%s with %s has mode %v and owner %d", format, redact, info.Mode(), uid)
			}
		}
	}
}

func TestOTLPIsOfOneRecording(t *testing.T) {
	path, out := savedStretches(t, stalledStretch), filepath.Join(t.TempDir(), "a.otlp")
	ask(t, "", "export", "-o", out, path).want(0)
	if content, err := os.ReadFile(out); err != nil || !bytes.Contains(content, []byte("lull.root.cause")) {
		t.Errorf("%v: %q", err, content)
	}
	ask(t, "", "export", "-o", out, path, path).want(statusBadInput, "otlp cannot hold a difference")
}
