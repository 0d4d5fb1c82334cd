//go:build linux

package symbols

import (
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"lull/collector/internal/monotonic"
)

// gone is above the highest process id that Linux gives out.
const gone = 1 << 23

func named(path string, start uint64) Mapping {
	return Mapping{Start: start, End: start + 0x1000, Path: path}
}

func (r *Resolver) modules(pid int, at uint64, user ...uint64) string {
	var modules []string
	for _, frame := range r.framesOf(r.Stack(pid, at, nil, user)) {
		modules = append(modules, frame.Module)
	}
	return strings.Join(modules, " ")
}

func TestStacksResolveAsOfTheirTime(t *testing.T) {
	const parent, child = gone, gone + 1
	r := testResolver()
	r.Exec(parent, 10, "")
	r.Mmap(parent, 11, named("/sh", 0x1000))
	r.Fork(parent, child, 20)
	r.Mmap(parent, 21, named("/plugin", 0x1000))
	r.Exec(child, 30, "")
	r.Mmap(child, 31, named("/dd", 0x1000))
	r.Exit(child, 40)
	r.Fork(parent, child, 50)
	for _, test := range []struct {
		pid  int
		at   uint64
		want string
	}{
		{parent, 15, "/sh"}, {parent, 25, "/plugin"}, {parent, 5, ""},
		{child, 25, "/sh"}, {child, 30, ""}, {child, 35, "/dd"}, {child, 55, "/plugin"}, {0, 55, ""},
	} {
		if got := r.modules(test.pid, test.at, 0x1010); got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}

func TestDeadChildOfAnUnreadParent(t *testing.T) {
	r, now := testResolver(), monotonic.Now()
	r.Fork(os.Getpid(), gone, now)
	r.Exit(gone, now+2)
	frames := r.framesOf(r.Stack(gone, now+1, nil, []uint64{uint64(reflect.ValueOf(named).Pointer())}))
	if want := "lull/collector/internal/symbols.named"; frames[0].Function != want {
		t.Errorf("got %v, want %s", frames, want)
	}
}

func TestMissedNoticesAreMadeUpFor(t *testing.T) {
	r, addr := testResolver(), uint64(reflect.ValueOf(named).Pointer())
	r.Exec(os.Getpid(), 1, "")
	r.Mmap(os.Getpid(), 1, named("/stale", addr))
	r.Missed()
	if got := r.modules(os.Getpid(), 2, addr); !strings.HasSuffix(got, "symbols.test") {
		t.Errorf("got %q", got)
	}
}

func TestGarbageIsDroppedAndNoted(t *testing.T) {
	r := testResolver()
	r.Exec(gone, 1, "")
	r.Mmap(gone, 1, named("/a", 0x1000))
	for range 100 {
		r.modules(gone, 2, 0x1010, 0x1020, 0x1030)
	}
	for i := range 400 {
		if got := r.modules(gone, 2, 0x1010, 0xdead0000, 0x1020); got != "/a" {
			t.Fatalf("got %q", got)
		}
		if i == 100 && len(r.builder.Run.Notes) > 0 {
			t.Error("noted when only half of the stacks were short")
		}
	}
	if notes := r.builder.Run.Notes; len(notes) != 1 || !strings.Contains(notes[0], "frame pointers") {
		t.Errorf("notes are %q", notes)
	}
	if allocs := testing.AllocsPerRun(10, func() { r.Stack(gone, 2, nil, []uint64{0x1010, 0x1020, 0x1030}) }); allocs > 1 {
		t.Errorf("a repeated stack allocates %v times", allocs)
	}
}

func TestChurnKeepsMemoryFlat(t *testing.T) {
	const step = uint64(time.Millisecond)
	r, most := testResolver(), 0
	r.Exec(gone, 1, "")
	for i := range 100_000 {
		pid, at := gone+1+i, uint64(i+1)*step
		r.Fork(gone, pid, at)
		r.Exec(pid, at+1, "")
		r.Mmap(pid, at+2, named("/true", 0x1000))
		if i%100 != 0 { // some exits are never announced
			r.Exit(pid, at+3)
		}
		most = max(most, len(r.processes.spaces))
	}
	if limit := int((grace+pause)/step) + 500; most > limit || len(r.files.cache) > 0 {
		t.Errorf("held %d processes (limit %d) and %d files", most, limit, len(r.files.cache))
	}
}

func TestParseMappings(t *testing.T) {
	got := parseMappings(strings.NewReader(`1000-2000 r--p 00000000 08:01 7     /bin/data
2000-3000 r-xp 00001000 08:01 7     /opt/my app (deleted)
3000-4000 rwxp 00000000 00:00 0
zzzz-5000 r-xp 00000000 00:00 0
6000-7000 r-x
`))
	want := []Mapping{
		{Start: 0x2000, End: 0x3000, Offset: 0x1000, Device: 0x801, Inode: 7, Path: "/opt/my app (deleted)"},
		{Start: 0x3000, End: 0x4000},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
