//go:build linux

package symbols

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"lull/collector/internal/monotonic"
	"lull/recording"
	"lull/test/lab/need"
)

const unknown = recording.UnknownFunction

func run(t testing.TB, command ...string) {
	t.Helper()
	need.Program(t, command[0])
	if out, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", command, err, out)
	}
}

func compile(t testing.TB, flags ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "where")
	run(t, append([]string{"g++", "-o", path, "testdata/where.cc", "-ldl"}, flags...)...)
	return path
}

// A child is a running program from testdata, and the addresses that it printed.
type child struct {
	pid   int
	addrs []uint64
	stop  func()
}

func start(t *testing.T, command *exec.Cmd) child {
	t.Helper()
	in, _ := command.StdinPipe()
	out, _ := command.StdoutPipe()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	c := child{pid: command.Process.Pid, stop: func() { in.Close(); _ = command.Wait() }}
	t.Cleanup(c.stop)
	line, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	for _, field := range strings.Fields(line) {
		addr, _ := strconv.ParseUint(field, 0, 64)
		c.addrs = append(c.addrs, addr)
	}
	return c
}

func testResolver() *Resolver {
	return newResolver(recording.NewBuilder(recording.Info{}), "testdata/kallsyms")
}

func (r *Resolver) framesOf(id recording.StackID) (frames []recording.Frame) {
	for _, frame := range r.builder.Run.Stacks[id] {
		frames = append(frames, r.builder.Run.Frames[frame])
	}
	return frames
}

func (c child) expect(t *testing.T, r *Resolver, index int, want string) recording.Frame {
	t.Helper()
	frame := r.framesOf(r.Stack(c.pid, monotonic.Now(), nil, c.addrs[index:index+1]))[0]
	if frame.Function != want {
		t.Errorf("got %+v, want %s", frame, want)
	}
	return frame
}

func TestNativePrograms(t *testing.T) {
	for flags, want := range map[string]string{"-pie -fPIE": "store::flush", "-no-pie": "store::flush", "-s": unknown} {
		t.Run(flags, func(t *testing.T) {
			path, r := compile(t, strings.Fields(flags)...), testResolver()
			c := start(t, exec.Command(path))
			if frame := c.expect(t, r, 0, want); frame.Module != path || frame.Kernel {
				t.Errorf("got %+v, want a user frame in %s", frame, path)
			}
			c.expect(t, r, 1, "read")
			if frame := r.framesOf(r.Stack(c.pid, monotonic.Now(), nil, c.addrs[2:]))[0]; frame.Module != "[vdso]" || !strings.HasSuffix(frame.Function, "clock_gettime") {
				t.Errorf("got %+v in the vDSO", frame)
			}
		})
	}
}

func TestStrippedGoProgram(t *testing.T) {
	path := filepath.Join(t.TempDir(), "gowhere")
	run(t, "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", path, "./testdata/gowhere")
	start(t, exec.Command(path)).expect(t, testResolver(), 0, "main.wait")
}

func TestSeparateDebugFiles(t *testing.T) {
	const buildID = "-Wl,--build-id=0xabcdef01"
	for _, test := range []struct{ name, flag, place string }{
		{"build id", buildID, ".build-id/ab/cdef01.debug"},
		{"link and checksum", "-Wl,--build-id=none", "DIR/where.debug"},
	} {
		t.Run(test.name, func(t *testing.T) {
			path, root := compile(t, test.flag), t.TempDir()
			debug := filepath.Join(root, strings.Replace(test.place, "DIR", filepath.Dir(path), 1))
			run(t, "mkdir", "-p", filepath.Dir(debug))
			run(t, "objcopy", "--only-keep-debug", path, debug)
			run(t, "objcopy", "--strip-all", "--add-gnu-debuglink="+debug, path)
			c := start(t, exec.Command(path))
			expect := func(want string) {
				r := testResolver()
				r.files.debugRoot = root
				c.expect(t, r, 0, want)
			}
			expect("store::flush")
			run(t, "objcopy", "--only-keep-debug", compile(t, "-DNAME=other"), debug)
			expect(unknown)
		})
	}
}

func TestDeletedFile(t *testing.T) {
	path := compile(t)
	c := start(t, exec.Command(path))
	run(t, "rm", path)
	if frame := c.expect(t, testResolver(), 0, "store::flush"); frame.Module != path {
		t.Errorf("module is %q, want %q", frame.Module, path)
	}
}

func TestFileInAnotherMountNamespace(t *testing.T) {
	need.Root(t)
	command := exec.Command("sh", "-c", `mount -t tmpfs none "$1" && cp "$2" "$1" && exec "$1/where"`, "sh", t.TempDir(), compile(t))
	command.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	start(t, command).expect(t, testResolver(), 0, "store::flush")
}

func TestExitedProcessIsNotNamedFromAnotherFile(t *testing.T) {
	path, intact, replaced := compile(t), testResolver(), testResolver()
	c := start(t, exec.Command(path))
	intact.Adopt(c.pid)
	replaced.Adopt(c.pid)
	c.stop()
	c.expect(t, intact, 0, "store::flush")
	run(t, "mv", compile(t, "-DNAME=other"), path)
	c.expect(t, replaced, 0, unknown)
}

func TestFileRewrittenInPlace(t *testing.T) {
	path, r := compile(t), testResolver()
	first := start(t, exec.Command(path))
	first.expect(t, r, 0, "store::flush")
	first.stop()
	run(t, "cp", compile(t, "-DNAME=other"), path)
	start(t, exec.Command(path)).expect(t, r, 0, "store::other")
}

func TestLargeNameTableStaysOnDisk(t *testing.T) {
	var source strings.Builder
	source.WriteString(".section .note.GNU-stack,\"\"\n.data\n")
	for i := range maxKeptNames / 1000 {
		fmt.Fprintf(&source, "%s%d: .byte 0\n", strings.Repeat("x", 1000), i)
	}
	filler := filepath.Join(t.TempDir(), "filler.s")
	if err := os.WriteFile(filler, []byte(source.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	r := testResolver()
	start(t, exec.Command(compile(t, filler))).expect(t, r, 0, "store::flush")
	if r.files.size > 64<<10 {
		t.Errorf("tables take %d bytes", r.files.size)
	}
}

func TestEvictedFilesAreReadAgain(t *testing.T) {
	c, r := start(t, exec.Command(compile(t))), testResolver()
	r.files.budget = 0
	c.expect(t, r, 0, "store::flush")
	c.expect(t, r, 1, "read")
	c.addrs[0]++
	c.expect(t, r, 0, "store::flush")
	if len(r.files.cache) != 1 {
		t.Errorf("%d files are cached, want only the one in use", len(r.files.cache))
	}
}

func TestAFileThatBreaksAParserIsNotTriedAgain(t *testing.T) {
	if !testResolver().files.guarded(func() error { panic("malformed") }) {
		t.Error("the result does not stand")
	}
}

func TestAMountThatCouldBeUnmountedIsLeftAlone(t *testing.T) {
	need.Root(t)
	living, exited, mount := testResolver(), testResolver(), t.TempDir()
	c := start(t, exec.Command(compile(t)))
	c.expect(t, exited, 0, "store::flush") // so that it has read the mounts before the next one is made
	run(t, "mount", "-t", "tmpfs", "none", mount)
	t.Cleanup(func() { run(t, "umount", mount) })
	run(t, "cp", compile(t), mount)
	c = start(t, exec.Command(mount+"/where"))
	exited.Adopt(c.pid)
	c.expect(t, living, 0, "store::flush")
	c.stop()
	c.expect(t, exited, 0, unknown)
}

func TestReadable(t *testing.T) {
	for name, want := range map[string]string{
		"_ZNSt6vectorIiSaIiEE9push_backERKi":     "std::vector::push_back",
		"_ZN4core3fmt5write17h0123456789abcdefE": "core::fmt::write",
		"_RNvNtCs1234_5store3log6append":         "store::log::append",
		"memcpy@@GLIBC_2.14":                     "memcpy",
		"_Zbroken":                               "_Zbroken",
		"bad\xff":                                "bad\uFFFD",
	} {
		if got := readable(name); got != want {
			t.Errorf("readable(%q) = %q, want %q", name, got, want)
		}
	}
}

func FuzzELF(f *testing.F) {
	for _, flags := range [][]string{{"-s"}, {"-O1"}} {
		seed, err := os.ReadFile(compile(f, append(flags, "-Wl,-z,noseparate-code")...))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(seed))
		f.Add(strings.Replace(string(seed), ".eh_frame_hdr\x00.", ".gnu_debugdata\x00", 1))
		f.Add(strings.Replace(string(seed), "ELF\x02", "ELF\x01", 1))
		f.Add(strings.Replace(string(seed), ".eh_frame_hdr\x00", ".gopclntab\x00\x00\x00\x00", 1))
	}
	f.Fuzz(func(t *testing.T, data string) {
		file, err := parseELF(strings.NewReader(data))
		if err != nil {
			return
		}
		file.buildID()
		if size := file.unwindTable().size(); size > 3*len(data) {
			t.Errorf("a file of %d bytes gave unwinding tables of %d", len(data), size)
		}
		for _, table := range []*table{file.fullTable(), file.strippedTable()} {
			if table.size() > 3*len(data) {
				t.Errorf("a file of %d bytes gave a table of %d", len(data), table.size())
			}
			for offset := uint64(0); offset < 4096; offset += 16 {
				if name, found := table.find(offset); found {
					readable(cString(table.names, name))
				}
			}
		}
	})
}
