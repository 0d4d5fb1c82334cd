package recording

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// appended writes each slice by itself, as a recorder does, and returns the
// size of the file after each.
func appended(t testing.TB, run *Run) (file []byte, sizes []int) {
	t.Helper()
	var out bytes.Buffer
	w := NewWriter(&out)
	for i := range run.Slices {
		if err := w.Append(run, run.Slices[i:i+1]); err != nil {
			t.Fatal(err)
		}
		sizes = append(sizes, out.Len())
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes(), sizes
}

// assertRefused also checks that the error is one short line.
func assertRefused(t *testing.T, file []byte, want string) {
	t.Helper()
	_, err := Read(bytes.NewReader(file))
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") || len(err.Error()) > 300 {
		t.Errorf("got %v, want one line with %q", err, want)
	}
}

func TestACutFileIsReadUpToTheCut(t *testing.T) {
	run := exampleRun(4)
	file, sizes := appended(t, run)
	first, err := readChunk(bytes.NewReader(file[fileHeaderSize:]), version, new(bytes.Buffer))
	if err != nil {
		t.Fatal(err)
	}
	runKnown := fileHeaderSize + int(first.fileSize())
	for size := range runKnown {
		want := "cut short"
		if size < len(magic) {
			want = "not a Lull recording"
		}
		assertRefused(t, file[:size], want)
	}
	for size := runKnown; size < len(file); size++ {
		// Zeros stand for blocks that a power loss kept from the disk.
		for _, zeros := range []int{0, 4096} {
			if zeros > 0 && file[size] == 0 {
				continue // that is a later cut
			}
			got := decoded(t, slices.Concat(file[:size], make([]byte, zeros)))
			whole, _ := slices.BinarySearch(sizes, size+1)
			assertEqual(t, run.Slices[:whole], got.Runs[0].Slices)
			if len(got.Warnings) != 1 || !strings.Contains(got.Warnings[0], "cut short") {
				t.Fatalf("cut at %d: warnings %q", size, got.Warnings)
			}
		}
	}
}

func TestACutRunIsNotCreditedWithWorkBeyondTheCut(t *testing.T) {
	run := exampleRun(4)
	file, sizes := appended(t, run)

	got := decoded(t, file[:sizes[2]])
	assertEqual(t, Info{
		Tier: TierEBPF, Command: run.Command,
		Phases: []Phase{run.Phases[0], {Name: "second", Start: 2 * tick, End: 3 * tick}},
	}, got.Runs[0].Info)
	assertEqual(t, []string{"The recording is cut short or still being written; it was read up to 0.3 s of run 1."}, got.Warnings)

	assertEqual(t, 0, decoded(t, file[:sizes[0]-1]).Runs[0].End())
}

func TestACutLeavesEarlierRunsWhole(t *testing.T) {
	run := exampleRun(4)
	file := encoded(t, run, run)
	got := decoded(t, file[:len(file)-chunkHeaderSize-1])
	assertEqual(t, 2, len(got.Runs))
	assertEqual(t, run, got.Runs[0])
}

func TestEveryFlippedBitIsNoticed(t *testing.T) {
	file := encoded(t, exampleRun(2))
	for at := range file {
		want := "damaged"
		switch {
		case at < len(magic):
			want = "not a Lull recording"
		case at < fileHeaderSize:
			want = "format"
		}
		for bit := range 8 {
			damaged := slices.Clone(file)
			damaged[at] ^= 1 << bit
			if at == len(magic) && damaged[at] < version {
				assertRefused(t, damaged, "damaged") // it names an earlier format
			} else {
				assertRefused(t, damaged, want)
			}
		}
	}
}

func TestAHoleInTheMiddleIsNotTakenForACut(t *testing.T) {
	file, sizes := appended(t, exampleRun(4))
	clear(file[sizes[1]:sizes[2]])
	assertRefused(t, file, "damaged")
}

func TestForeignInputIsRefused(t *testing.T) {
	file := encoded(t, exampleRun(2))
	for name, input := range map[string][]byte{
		"empty":             nil,
		"text":              []byte("1024+0 records in\n"),
		"gzip":              {0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3, 3, 0},
		"zeros":             make([]byte, 4096),
		"line ends changed": bytes.ReplaceAll(file, []byte("\r\n"), []byte("\n")),
	} {
		if _, err := Read(bytes.NewReader(input)); !errors.Is(err, ErrForeign) || Is(input) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestANewerFormatAsksForANewerLull(t *testing.T) {
	file := encoded(t, exampleRun(2))
	file[len(magic)]++
	assertRefused(t, file, "has format 4 and this Lull reads up to format 3")
}

func TestUnknownChunksAreSkipped(t *testing.T) {
	run := exampleRun(4)
	file, sizes := appended(t, run)
	unknown := chunk{kind: 'x', stored: []byte("from a later release")}.appendTo(nil, version)
	assertEqual(t, &Recording{Runs: []*Run{run}}, decoded(t, slices.Insert(file, sizes[1], unknown...)))
}

func TestDataAfterTheEndGivesAWarning(t *testing.T) {
	file := encoded(t, exampleRun(2))
	got := decoded(t, slices.Concat(file, file))
	if len(got.Runs) != 1 || len(got.Warnings) != 1 || !strings.Contains(got.Warnings[0], "goes on after") {
		t.Errorf("got %d runs and %q", len(got.Runs), got.Warnings)
	}
}

func TestAFailingDiskIsNotTakenForACut(t *testing.T) {
	file, sizes := appended(t, exampleRun(4))
	failure := errors.New("input/output error")
	if _, err := Read(io.MultiReader(bytes.NewReader(file[:sizes[1]]), iotest.ErrReader(failure))); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
}
