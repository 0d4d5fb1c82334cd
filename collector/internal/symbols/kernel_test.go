//go:build linux

package symbols

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"lull/collector/internal/monotonic"
	"lull/recording"
	"lull/test/lab/need"
)

func TestKernelFrames(t *testing.T) {
	r := testResolver()
	got := r.framesOf(r.Stack(0, 1, []uint64{
		0xffffffff81001100, // a leaf at the first instruction
		0xffffffff81001100, // a return from the last call of the function before
		0xffffffff81001190, 0xffffffffc0001010, 0xffffffffc0100010, 0xffffffff90000000,
	}, nil))
	want := []recording.Frame{
		{Function: "memcpy", Kernel: true},
		{Function: "vfs_read", Kernel: true},
		{Function: "memcpy", Kernel: true},
		{Function: "xfs_file_read_iter", Module: "xfs", Kernel: true},
		{Function: "bpf_prog_0123456789abcdef_old", Module: "bpf", Kernel: true},
		{Function: unknown, Kernel: true},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// editableKallsyms returns a resolver, and a function that changes its kallsyms.
func editableKallsyms(t *testing.T) (*Resolver, func(more string)) {
	text, err := os.ReadFile("testdata/kallsyms")
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "kallsyms")
	add := func(more string) {
		text = append(text, more...)
		if err := os.WriteFile(path, text, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	add("")
	r := newResolver(recording.NewBuilder(recording.Info{}), path)
	r.kernel.await()
	return r, add
}

func TestCodeLoadedLater(t *testing.T) {
	r, add := editableKallsyms(t)
	r.kernel.pause = 100 * lastReloadPause
	expect := func(addr uint64, want string) {
		t.Helper()
		if got := r.framesOf(r.Stack(0, monotonic.Now(), []uint64{addr}, nil))[0].Function; got != want {
			t.Errorf("%x is %s, want %s", addr, got, want)
		}
	}
	add("ffffffffc0100200 t bpf_prog_1_next\t[bpf]\n")
	expect(0xffffffffc0100210, "bpf_prog_1_next")

	add("ffffffffc0900000 t bpf_prog_2_soon\t[bpf]\n")
	expect(0xffffffffc0900010, unknown) // too soon to read again
	r.kernel.nextReload = 0
	expect(0xffffffffc0900010, "bpf_prog_2_soon")

	r.AddKernelSymbol(0xffffffffc0900000, 0x20, "bpf_prog_3_told")
	expect(0xffffffffc0900010, "bpf_prog_3_told")
}

func TestHiddenKernelAddresses(t *testing.T) {
	text, _ := os.ReadFile("testdata/kallsyms")
	path := filepath.Join(t.TempDir(), "kallsyms")
	if err := os.WriteFile(path, regexp.MustCompile(`(?m)^\w+`).ReplaceAll(text, []byte("0000000000000000")), 0o600); err != nil {
		t.Fatal(err)
	}
	r := newResolver(recording.NewBuilder(recording.Info{}), path)
	if frames := r.framesOf(r.Stack(0, monotonic.Now(), []uint64{0xffffffff81001100}, nil)); frames[0].Function != unknown {
		t.Errorf("got %v", frames)
	}
	if notes := r.builder.Run.Notes; len(notes) != 1 || !strings.Contains(notes[0], "kptr_restrict") {
		t.Errorf("notes are %q", notes)
	}
}

func BenchmarkKallsyms(b *testing.B) {
	need.Root(b)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := readKallsyms("/proc/kallsyms", false); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkRepeatedStack(b *testing.B) {
	r := testResolver()
	r.Exec(gone, 1, "")
	r.Mmap(gone, 1, named("/a", 0x1000))
	kernel, user := []uint64{0xffffffff81001100, 0xffffffff81001010}, []uint64{0x1010, 0x1020, 0x1030}
	for b.Loop() {
		r.Stack(gone, 2, kernel, user)
	}
}

func TestASuccessorSharesTheKernelsSymbols(t *testing.T) {
	first := NewResolver(recording.NewBuilder(recording.Info{}))
	defer first.Close()
	if !first.NamesKernel() {
		t.Skip("the kernel's addresses are hidden")
	}
	second := NewResolver(recording.NewBuilder(recording.Info{}))
	defer second.Close()
	if !second.NamesKernel() || second.kernel.all != first.kernel.all {
		t.Error("it has read them again")
	}
}
