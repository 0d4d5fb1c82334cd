//go:build linux

package symbols

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"lull/collector/internal/monotonic"
)

func TestMiniDebugInfo(t *testing.T) {
	path := compile(t, "-Wl,--export-dynamic-symbol=main")
	run(t, "objcopy", "--only-keep-debug", path, path+".mini")
	run(t, "objcopy", "--strip-debug", "--strip-symbol=main", path+".mini")
	run(t, "xz", path+".mini")
	run(t, "objcopy", "--strip-all", "--add-section", ".gnu_debugdata="+path+".mini.xz", path)
	start(t, exec.Command(path)).expect(t, testResolver(), 0, "store::flush")

	source, _ := os.Open(path)
	defer source.Close()
	program, err := parseELF(source)
	if err != nil {
		t.Fatal(err)
	}
	joined, exported := program.miniTable(), false
	for _, function := range joined.functions {
		exported = exported || cString(joined.names, function.name) == "main"
	}
	if !exported {
		t.Error("the exported function is missing")
	}
}

func TestGoFramesHaveLinesAndNoWarning(t *testing.T) {
	for _, flags := range []string{"-s -w", "-w"} {
		path, r := filepath.Join(t.TempDir(), "gowhere"), testResolver()
		run(t, "go", "build", "-buildvcs=false", "-ldflags="+flags, "-o", path, "./testdata/gowhere")
		c := start(t, exec.Command(path))
		for range 2 * minStacksJudged {
			if frame := c.expect(t, r, 0, "main.wait"); !strings.HasSuffix(string(frame.File), "gowhere/main.go") || frame.Line != 10 {
				t.Fatalf("with %s, got %+v, want line 10", flags, frame)
			}
		}
		if notes := r.builder.Run.Notes; len(notes) > 0 {
			t.Errorf("notes are %q", notes)
		}
	}
}

func TestCodeMadeAtRunTime(t *testing.T) {
	const code = 0x10_0000_0000
	c := start(t, exec.Command(compile(t)))
	c.addrs = []uint64{code + 0x10, code + 0x1008}
	path := fmt.Sprintf("/tmp/perf-%d.map", c.pid)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		t.Skip("another process left its map: ", err)
	}
	t.Cleanup(func() { file.Close(); os.Remove(path) })
	fresh := func() *Resolver {
		r := testResolver()
		r.Adopt(c.pid)
		r.Mmap(c.pid, 1, Mapping{Start: code, End: code + 0x2000})
		return r
	}
	r := fresh()
	fmt.Fprintf(file, "%x 20 JS:*first a.js:1\n0x%x 0x20 sec", code, code+0xff0)
	c.expect(t, r, 0, "JS:*first a.js:1")
	c.expect(t, r, 1, unknown)

	fmt.Fprintf(file, "ond\nnot a line\n%x 20 replaced\n", code)
	time.Sleep(time.Duration(jitPause))
	c.expect(t, r, 1, "second")
	c.expect(t, r, 0, "replaced")

	// A JVM writes its whole map again, and that may be shorter, longer, or another file.
	for _, name := range []string{"short", strings.Repeat("long", 40), strings.Repeat("same", 40), "renamed"} {
		time.Sleep(time.Duration(jitPause))
		if name == "renamed" {
			file.Close()
			os.Remove(path)
			file, _ = os.Create(path)
		}
		if err := os.WriteFile(path, fmt.Appendf(nil, "%x 20 %s\n", code, name), 0o600); err != nil {
			t.Fatal(err)
		}
		c.expect(t, r, 0, name)
		c.expect(t, r, 1, unknown)
	}

	_ = os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour))
	c.expect(t, fresh(), 0, unknown)
	if _ = os.Chtimes(path, time.Time{}, time.Now()); file.Chown(os.Geteuid()+1, -1) == nil {
		c.expect(t, fresh(), 0, unknown)
	}
}

func TestAProgramIsKnownByTheLinkThatStartedIt(t *testing.T) {
	path := compile(t)
	dir := filepath.Dir(path)
	run(t, "ln", "-s", "where", dir+"/server")
	// A link elsewhere is not found, and a stranger of its name must not stand in.
	run(t, "cp", path, dir+"/stranger")
	elsewhere := t.TempDir() + "/stranger"
	run(t, "ln", "-s", path, elsewhere)
	r := testResolver()
	for command, want := range map[string]string{dir + "/server": dir + "/server", path: path, elsewhere: path} {
		if got := start(t, exec.Command(command)).expect(t, r, 0, "store::flush").Module; got != want {
			t.Errorf("%s is called %s", command, got)
		}
	}
}

func TestFilesHaveOnlyTheirShareOfTheTime(t *testing.T) {
	c, r := start(t, exec.Command(compile(t))), testResolver()
	r.files.allowance = allowance{debt: 2 * freeTime, last: time.Now()}
	c.expect(t, r, 0, unknown)
	r.files.allowance.last = time.Now().Add(-2 * timeShare * freeTime)
	time.Sleep(time.Duration(retryAfter))
	c.expect(t, r, 0, "store::flush")
}

func TestDeepStacksAreBounded(t *testing.T) {
	r := testResolver()
	r.Exec(gone, 1, "")
	r.Mmap(gone, 1, named("/a", 0x1000))
	depth := func(frames int) int {
		addrs := make([]uint64, frames)
		for i := range addrs {
			addrs[i] = 0x1010 + monotonic.Now()%64
		}
		return len(r.builder.Run.Stacks[r.Stack(gone, 2, nil, addrs)])
	}
	r.storedFrames = maxStoredFrames - 1
	if first, later, again := depth(20), depth(21), depth(20); first != 20 || later != shallowFrames || again != 20 {
		t.Errorf("the stacks have %d, %d and %d frames", first, later, again)
	}
}

func FuzzPerfMap(f *testing.F) {
	f.Add([]byte("1000 20 first\n0x1ff0 0x20 second one\n"), uint64(0x2000))
	f.Fuzz(func(t *testing.T, text []byte, addr uint64) {
		const limit = 1 << 16
		m := &perfMap{pages: map[uint64][]jitFunction{}}
		if m.add(text, limit); m.size > 2*limit {
			t.Errorf("the names take %d bytes", m.size)
		}
		for _, function := range m.pages[addr>>pageBits] {
			if function.name != printable(function.name) || function.start>>pageBits > addr>>pageBits {
				t.Errorf("got %+v for %x", function, addr)
			}
		}
	})
}

func FuzzGoLines(f *testing.F) {
	// One function of 16 bytes, its record, the list of its unit's files, their names, and the tables of files and of lines.
	words := func(values ...byte) (data string) {
		for _, value := range values {
			data += string([]byte{value, 0, 0, 0})
		}
		return data
	}
	seed := words(0, 12, 16) + words(0, 0, 0, 0, 0, 1, 4, 0, 0) + words(0) + "a.go\x00" + "\x00\x02\x10\x00\x10\x10\x00"
	p := &pclntab{pclnHeader: pclnHeader{Quantum: 1, Functions: 1, UnitsAt: 48, FilesAt: 52, ValuesAt: 57}}
	if got := (&elfFile{source: strings.NewReader(seed)}).goLine(p, 8); got != (sourceLine{"a.go", 7}) {
		f.Fatalf("the seed gives %v", got)
	}
	f.Add(seed, uint8(8))
	f.Fuzz(func(t *testing.T, data string, addr uint8) {
		if got := (&elfFile{source: strings.NewReader(data)}).goLine(p, uint64(addr)); len(got.file) > 3*maxName {
			t.Errorf("a name of %d bytes", len(got.file))
		}
	})
}
