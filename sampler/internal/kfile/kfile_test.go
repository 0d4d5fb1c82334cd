//go:build linux

package kfile

import (
	"math"
	"os"
	"strings"
	"testing"

	"lull/recording"
	"lull/sampler/internal/fixture"
)

func TestGrowth(t *testing.T) {
	for name, c := range map[string]struct{ before, now, want uint64 }{
		"plain":               {5, 12, 7},
		"past 32 bits":        {math.MaxUint32, 1<<32 + 4, 5},
		"wrap of 32 bits":     {math.MaxUint32 - 2, 7, 10},
		"reset":               {90_000, 3, 0},
		"reset from 2^31":     {1 << 31, 3, 0},
		"reset of a wide one": {1<<33 - 2, 7, 0},
	} {
		t.Run(name, func(t *testing.T) { fixture.Equal(t, Growth(c.before, c.now), c.want) })
	}
}

func TestNumbersStopAtAWordThatOnlyBeginsWithDigits(t *testing.T) {
	var values [4]uint64
	n := Numbers([]byte(" 18446744073709551615\t7 2-edge 9"), values[:])
	fixture.Equal(t, values[:n], []uint64{math.MaxUint64, 7})
}

func TestFieldMatchesWholeKeys(t *testing.T) {
	text := []byte("oom_kill 3\noom 2")
	if value, ok := Field(text, "oom"); !ok || value != 2 {
		t.Errorf("oom is %d, %v", value, ok)
	}
	if _, ok := Field(text, "kill"); ok {
		t.Error("found a key that is not there")
	}
}

func TestAFileIsReadAfreshAtAnyLength(t *testing.T) {
	tree := fixture.NewTree(t)
	tree.Write("/f", "")
	file := Open(tree.Root + "/f")
	for _, want := range []string{"short", strings.Repeat("long ", 50_000), "x"} {
		tree.Write("/f", want)
		if text, err := file.Read(); err != nil || string(text) != want {
			t.Errorf("read %d bytes of %d: %v", len(text), len(want), err)
		}
	}
	file.Close()
	for _, file := range []*File{file, Open(tree.Root + "/missing")} {
		if _, err := file.Read(); err == nil {
			t.Error("read a file that is not open")
		}
	}
}

func TestASettingHasAPathOnlyIfItCanBeWritten(t *testing.T) {
	tree := fixture.NewTree(t)
	tree.Write("/scheduler", "none [kyber] bfq\n")
	tree.Write("/model", "Quick Disk  \n")
	tree.Write("/empty", "\n")
	if err := os.Chmod(tree.Root+"/model", 0o444); err != nil {
		t.Fatal(err)
	}
	var settings []recording.Setting
	for _, name := range []string{"scheduler", "model", "empty", "missing"} {
		settings = AppendSetting(settings, name, tree.Root+"/"+name)
	}
	fixture.Equal(t, settings, []recording.Setting{
		{Name: "scheduler", Value: "kyber", Path: tree.Root + "/scheduler"},
		{Name: "model", Value: "Quick Disk"},
	})
}
