//go:build linux

package fileproxy

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"lull/test/lab"
)

const healthy FileSystem = "healthy"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestFilesReadAsTheyDoDirectly(t *testing.T) {
	dir := t.TempDir()
	lab.WriteFile(t, dir+"/data", 3*maxData+5)
	check(t, os.Symlink("data", dir+"/link"))
	want, _ := os.ReadFile(dir + "/data")

	file, err := healthy.Open(dir+"/link", 0)
	check(t, err)
	got := make([]byte, len(want))
	if n, err := file.ReadAt(got, 7); !errors.Is(err, io.EOF) || !bytes.Equal(got[:n], want[7:]) || file.Size != int64(len(want)) {
		t.Errorf("read %d of %d bytes, with %v", n, file.Size, err)
	}
	check(t, file.Close())
	names, _ := healthy.List(dir)
	link, _ := healthy.Lstat(dir + "/link")
	target, _ := healthy.Readlink(dir + "/link")
	if slices.Sort(names); !slices.Equal(names, []string{"data", "link"}) || !link.IsLink() || target != "data" {
		t.Errorf("the folder has %q, and the link is %+v to %q", names, link, target)
	}
	if _, err := healthy.Stat(dir + "/missing"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
	if _, err := healthy.Open(dir+"/data", file.Inode+1); err == nil {
		t.Error("another inode was opened in its place")
	}
	if CPUTime() <= 0 {
		t.Error("the child's CPU time is not counted")
	}
}

func TestTheChildIsReleasedOnceItIsIdle(t *testing.T) {
	file, err := healthy.Open("/proc/self/exe", 0)
	check(t, err)
	pid := proxy.child.process.Pid
	Release()
	_, err = file.ReadAt(make([]byte, 4), 0)
	check(t, errors.Join(err, file.Close()))
	if Release(); !errors.Is(unix.Kill(pid, 0), unix.ESRCH) {
		t.Error("the child is still there")
	}
}

func TestOnlyRegularFilesAreOpened(t *testing.T) {
	dir := t.TempDir()
	check(t, unix.Mkfifo(dir+"/fifo", 0o600))
	for _, path := range []string{dir + "/fifo", dir, os.DevNull} {
		if _, err := healthy.Open(path, 0); err == nil {
			t.Errorf("%s was opened", path)
		}
	}
}

func TestALeaseIsNotBroken(t *testing.T) {
	for lease, opens := range map[int]bool{unix.F_WRLCK: false, unix.F_RDLCK: true} {
		path := t.TempDir() + "/leased"
		lab.WriteFile(t, path, 10)
		holder, err := os.Open(path)
		check(t, err)
		defer holder.Close()
		if _, err := unix.FcntlInt(holder.Fd(), unix.F_SETLEASE, lease); err != nil {
			t.Skip("the file system has no leases: ", err)
		}
		file, err := healthy.OpenMapped(path, 0)
		if err == nil {
			check(t, file.Close())
		}
		if kept, _ := unix.FcntlInt(holder.Fd(), unix.F_GETLEASE, 0); kept != lease || (err == nil) != opens {
			t.Errorf("lease %d is now %d, and opening gave %v", lease, kept, err)
		}
	}
}

func TestAHungFileSystemCostsOnlyItself(t *testing.T) {
	source := lab.Dir(t)
	lab.WriteFile(t, source+"/data", 4096)
	mount, hang := lab.FUSE(t, source)
	const fuse FileSystem = "fuse"
	file, err := fuse.Open(mount+"/data", 0)
	check(t, err)
	hang()
	if _, err := file.ReadAt(make([]byte, 10), 0); !errors.Is(err, ErrHung) || !errors.Is(file.Close(), ErrHung) {
		t.Errorf("reading gave %v", err)
	}
	_, err = healthy.Stat(source + "/data")
	check(t, err)
	serving := proxy.child
	if _, err := fuse.Stat(mount + "/data"); !errors.Is(err, ErrHung) || proxy.child != serving {
		t.Errorf("it was asked again at once, with %v", err)
	}
}

func TestOnlyWaitsForTheFileSystemCountAgainstAFile(t *testing.T) {
	source := lab.Dir(t)
	lab.WriteFile(t, source+"/data", 4096)
	file, err := healthy.Open(source+"/data", 0)
	check(t, err)
	defer file.Close()
	// A child that gets no CPU looks the same to its parent.
	check(t, file.child.process.Signal(unix.SIGSTOP))
	time.AfterFunc(longestReading+100*time.Millisecond, func() { _ = file.child.process.Signal(unix.SIGCONT) })
	_, err = file.ReadAt(make([]byte, 10), 0)
	check(t, errors.Join(err, file.err))
}

func TestAFileSystemThatAnswersSlowlyIsGivenUpOn(t *testing.T) {
	source := lab.Dir(t)
	lab.WriteFile(t, source+"/data", 16<<20)
	mount, _ := lab.FUSE(t, source)
	file, err := FileSystem("slow fuse").Open(mount+"/data", 0)
	check(t, err)
	file.waited = longestReading
	if _, err := file.ReadAt(make([]byte, 16<<20), 0); !errors.Is(err, ErrHung) || !errors.Is(file.Close(), ErrHung) {
		t.Errorf("reading gave %v", err)
	}
}

func TestAFileSystemIsAskedAgainAfterItsRest(t *testing.T) {
	const slow FileSystem = "slow"
	stuck := &child{}
	slow.rest(stuck)
	proxy.hangs[slow] = hang{stuck, firstRest, time.Now()}
	if _, err := slow.Stat("/"); !errors.Is(err, ErrHung) {
		t.Errorf("while its child is stuck: %v", err)
	}
	stuck.gone.Store(true)
	_, err := slow.Stat("/")
	check(t, err)
}
