//go:build linux

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"lull/recording"
	"lull/test/daemontest"
	"lull/test/lab"
	"lull/test/lab/need"
)

func TestRecordingIsItsOwnersAlone(t *testing.T) {
	output := makeFile(t, newOutput(t), "earlier", 0o666)
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(output, link); err != nil {
		t.Fatal(err)
	}
	lull(t, cheapRun(link, "true")...).want(0)
	readRuns(t, output)
	if info, _ := os.Stat(output); info.Mode() != 0o600 {
		t.Errorf("mode %v", info.Mode())
	}
}

func TestDefaultOutputKeepsTheEarlierRecording(t *testing.T) {
	for name, args := range map[string][]string{
		"lull.lull":   {"run", "--tier", "proc", "true"},
		"./lull.lull": {"attach", "--tier", "proc", "--pid", "1", "--duration", "100ms"},
		"ab.lull":     {"ab", "--tier", "proc", "--max-pairs", "6", "--base", "true", "--new", "true"},
		"bench.lull":  {"bench", "--tier", "proc", "--phases", "write", "--size", "1MiB", "."},
	} {
		dir := t.TempDir()
		output := makeFile(t, filepath.Join(dir, name), "the baseline", 0o600)
		makeFile(t, output+".old", "older still", 0o600)
		cmd := lullCommand(t, args...)
		cmd.Dir = dir
		start(t, cmd).wait().want(0, "the earlier recording is now "+filepath.Base(name)+".old")
		if readRuns(t, output); contentOf(output+".old") != "the baseline" {
			t.Errorf("%s kept %q", args[0], contentOf(output+".old"))
		}
	}
}

func TestDefaultProfileKeepsTheEarlierOne(t *testing.T) {
	d := daemontest.New(t, daemontest.Quick).Start()
	output := makeFile(t, d.Dir+"/wall.pb.gz", "the baseline", 0o600)
	if d.Lull("profile", "--seconds", "1", "wall"); contentOf(output+".old") != "the baseline" || !strings.HasPrefix(contentOf(output), "\x1f\x8b") {
		t.Errorf("the files hold %.20q and %.20q", contentOf(output), contentOf(output+".old"))
	}
}

func TestNothingIsMovedAsideForACommandThatDoesNotStart(t *testing.T) {
	cmd := lullCommand(t, "run", "--tier", "proc", "./missing")
	cmd.Dir = t.TempDir()
	output := makeFile(t, cmd.Dir+"/lull.lull", "the baseline", 0o600)
	makeFile(t, output+".old", "older still", 0o600)
	start(t, cmd).wait().want(127)
	if contentOf(output) != "the baseline" || contentOf(output+".old") != "older still" {
		t.Errorf("the files hold %q and %q", contentOf(output), contentOf(output+".old"))
	}
}

func TestRecordingBelongsToWhoRanSudo(t *testing.T) {
	need.Root(t)
	output := newOutput(t)
	cmd := lullCommand(t, cheapRun(output, "true")...)
	cmd.Env = append(os.Environ(), "SUDO_UID=1234", "SUDO_GID=5678")
	start(t, cmd).wait().want(0)
	var stat unix.Stat_t
	if err := unix.Stat(output, &stat); err != nil || stat.Uid != 1234 || stat.Gid != 5678 {
		t.Errorf("owner %d:%d, %v", stat.Uid, stat.Gid, err)
	}
}

func TestUnwritableOutputIsFoundBeforeTheStart(t *testing.T) {
	locked := lab.Dir(t)
	readOnly := makeFile(t, locked+"/read-only", "earlier", 0o444)
	for output, said := range map[string]string{
		locked + "/missing/out": "no such file", locked: "is a directory", "": "empty",
		readOnly: "permission denied", readOnly + "/out": "not a directory",
	} {
		cmd := lullCommand(t, cheapRun(output, "echo", "started")...)
		if os.Geteuid() == 0 {
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
			cmd.Path, cmd.ExtraFiles = "/proc/self/fd/3", []*os.File{opened(t, cmd.Path)} // its folder may be root's alone
		}
		if got := start(t, cmd).wait().want(125, "cannot write the recording", said); got.stdout != "" {
			t.Errorf("%q: the command ran", output)
		}
	}
}

func opened(t testing.TB, path string) *os.File {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return file
}

func TestFullDisk(t *testing.T) {
	need.Root(t)
	dir := t.TempDir()
	if err := unix.Mount("tmpfs", dir, "tmpfs", 0, "size=256k"); err != nil {
		need.Missing(t, "cannot mount a tmpfs: "+err.Error())
	}
	t.Cleanup(func() { _ = unix.Unmount(dir, unix.MNT_DETACH) })
	output := dir + "/out.lull"

	// The command fills the disk once the file is in place, and its marks then need more than the last page holds.
	got := lull(t, cheapRun(output, "sh", "-c", `
		until [ -e "$0" ]; do sleep 0.05; done; sleep 0.1
		cat /dev/zero >"$0.filler" 2>/dev/null
		od -An -tx8 -N16000 -w400 /dev/urandom | sed 's/^/phase/' >&$LULL_FD
		echo finished`, output)...).want(125, "no space left on device")
	if got.stdout != "finished\n" || strings.Count(got.stderr, "\n") != 1 {
		t.Errorf("got %q and %q", got.stdout, got.stderr)
	}
	if cut, err := recording.ReadFile(output); err != nil || len(cut.Warnings) == 0 || len(cut.Runs[0].Slices) == 0 {
		t.Errorf("what was written reads as %+v, %v", cut, err)
	}

	earlier := contentOf(output)
	got = lull(t, cheapRun(output, "echo", "started")...).want(125, "no space left on device")
	if left, _ := os.ReadDir(dir); got.stdout != "" || contentOf(output) != earlier || len(left) != 2 {
		t.Errorf("on a disk that was full already, the command said %q and the folder holds %v", got.stdout, left)
	}
}

func TestRecordingIntoAPipe(t *testing.T) {
	got := lull(t, cheapRun("/dev/stdout", "true")...).want(0)
	if whole, err := recording.Read(strings.NewReader(got.stdout)); err != nil || len(whole.Warnings) > 0 {
		t.Errorf("got %+v, %v", whole, err)
	}
}
