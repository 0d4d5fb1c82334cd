//go:build linux

package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"lull/analyze"
	"lull/recording"
	"lull/test/lab"
)

// decodeOutput reads the JSON on standard output.
func decodeOutput[T any](r result) (value T) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.stdout), &value); err != nil {
		r.t.Fatalf("%v in %q", err, r.stdout)
	}
	return value
}

func strayFiles(folder string) (names []string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if entry.Name() != "lost+found" {
			names = append(names, entry.Name())
		}
	}
	return names
}

func wantNoStrayFiles(t *testing.T, folders ...string) {
	t.Helper()
	for _, folder := range folders {
		if names := strayFiles(folder); len(names) > 0 {
			t.Errorf("%s still holds %q", folder, names)
		}
	}
}

// awaitPhase waits until a recording in progress shows a phase.
func awaitPhase(t *testing.T, path, name string) {
	t.Helper()
	await(t, "phase "+name, func() bool {
		rec, err := recording.ReadFile(path)
		return err == nil && slices.ContainsFunc(rec.Runs[0].Phases, func(p recording.Phase) bool { return p.Name == name })
	})
}

func TestBenchReportsEveryPhaseOfEveryRepeat(t *testing.T) {
	folder, saved := lab.Dir(t), filepath.Join(t.TempDir(), "saved.lull")
	report := decodeOutput[analyze.Report](lull(t, "bench", folder, "--size", "2M", "--files", "20", "--repeat", "2", "--json", "-o", saved).want(0))
	if len(report.Phases) != 11 || len(readRuns(t, saved)) != 2 {
		t.Fatalf("%d phases in %d runs", len(report.Phases), len(readRuns(t, saved)))
	}
	for _, phase := range report.Phases {
		want := analyze.Work{Amount: 2 * lab.MiB, Unit: "bytes", Source: "declared"}
		if strings.HasSuffix(phase.Name, "-files") {
			want.Amount, want.Unit = 20, "ops"
		}
		if phase.Work != want || len(phase.Throughputs) != 2 || len(phase.Latency) != 5 || len(phase.Ledger) == 0 {
			t.Errorf("%s: work %+v, throughputs %v, latency %v, ledger %v", phase.Name, phase.Work, phase.Throughputs, phase.Latency, phase.Ledger)
		}
	}
	wantNoStrayFiles(t, folder)
}

func TestBenchHandsItsOptionsAndPhasesOn(t *testing.T) {
	folder, saved := lab.Dir(t), filepath.Join(t.TempDir(), "saved.lull")
	bench := []string{"bench", folder, "--phases=random-read", "--size=1M", "--block-size=8k", "--threads=2", "--depth=4", "--direct"}
	for _, args := range [][]string{append(bench, "-o", saved), append([]string{"run", "-o", saved, lab.Binary(t)}, bench...)} {
		cmd := lullCommand(t, args...)
		// A variable with no socket behind it is not a recorder.
		cmd.Dir, cmd.Env = folder, append(os.Environ(), "LULL_FD=1")
		start(t, cmd).wait().want(0)
		phases := readRuns(t, saved)[0].Phases
		if len(phases) != 1 || phases[0].Facts["requests"] != 128 || phases[0].Facts["threads"] != 2 || phases[0].Facts["depth"] != 4 {
			t.Errorf("%s: got %+v", args[0], phases)
		}
	}
	wantNoStrayFiles(t, folder)
}

func TestBenchRefusesWhatCannotWork(t *testing.T) {
	disk, memory, outputs := lab.SizedDisk(t, "ext4", 16*lab.MiB).Mount, lab.Dir(t), t.TempDir()
	if err := syscall.Mount("ramfs", memory, "ramfs", 0, ""); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(memory, syscall.MNT_DETACH) })
	for said, args := range map[string][]string{
		`"lots" is not a size`:            {disk, "--size", "lots"},
		`"-1G" is not a size`:             {disk, "--size", "-1G"},
		"a size must be above 0":          {disk, "--size", "0"},
		"not enough space":                {disk, "--size", "1TiB"},
		"--threads must be above 0":       {disk, "--threads", "0"},
		"--duration must be above 0":      {disk, "--duration", "-1s"},
		"--repeat must be 1 or more":      {disk, "--repeat", "0"},
		`there is no phase "raed"`:        {disk, "--phases", "write,raed"},
		"a block size of 1000 bytes":      {disk, "--direct", "--block-size", "1000"},
		"does not support direct I/O":     {memory, "--direct"},
		"no such file or directory":       {disk + "/missing/"},
		"name one folder, file or block ": {},
	} {
		lull(t, append([]string{"bench", "-o", filepath.Join(outputs, "saved.lull")}, args...)...).want(2, said)
		wantNoStrayFiles(t, disk, memory, outputs)
	}
}

func TestBenchLeavesOthersDataAlone(t *testing.T) {
	mounted, raw := lab.SizedDisk(t, "ext4", 16*lab.MiB), lab.SizedDisk(t, "", 2*lab.MiB)
	file := mounted.File("precious", lab.MiB)
	contents := func() []byte {
		ofFile, _ := os.ReadFile(file)
		ofDevice, _ := os.ReadFile(raw.Device)
		return append(ofFile, ofDevice...)
	}
	before := contents()
	for _, path := range []string{file, raw.Device} {
		lull(t, "bench", "-o", os.DevNull, path, "--phases", "write").want(2, "add --overwrite")
		lull(t, "bench", "-o", os.DevNull, path).want(0, "is only read")
	}
	lull(t, "bench", "-o", file, file).want(2, "would replace")
	lull(t, "bench", "-o", os.DevNull, mounted.Device, "--overwrite").want(2, "mounted or busy")
	lull(t, "probe", "-o", os.DevNull, mounted.Mount, "--scratch", mounted.Device).want(2, "mounted or busy")
	holder, err := os.Open(raw.Device)
	if err != nil {
		t.Fatal(err)
	}
	defer holder.Close()
	lull(t, "bench", "-o", os.DevNull, raw.Device, "--overwrite").want(2, "is busy, in use by process")
	if len(before) != 3*lab.MiB || !bytes.Equal(before, contents()) {
		t.Error("the data changed")
	}
}

func TestBenchSaysThatTheDiskFilledUp(t *testing.T) {
	disk, saved := lab.SizedDisk(t, "ext4", 16*lab.MiB).Mount, filepath.Join(t.TempDir(), "saved.lull")
	bench := start(t, lullCommand(t, "bench", disk, "-o", saved, "--phases", "write"+strings.Repeat(",write", 900), "--size", "4M"))
	awaitPhase(t, saved, "write")
	// Each phase empties the file first, and a neighbour takes the space.
	neighbour, err := os.Create(filepath.Join(disk, "neighbour"))
	if err != nil {
		t.Fatal(err)
	}
	defer neighbour.Close()
	os.Remove(neighbour.Name())
	go func() {
		for block := make([]byte, 64*lab.KiB); ; {
			if _, err := neighbour.Write(block); errors.Is(err, os.ErrClosed) {
				return
			}
		}
	}()
	bench.wait().want(1, "the disk at "+disk+" filled up")
	if phases := readRuns(t, saved)[0].Phases; !strings.Contains(phases[len(phases)-1].Unmeasured, "no space") {
		t.Errorf("the last phase is %+v", phases[len(phases)-1])
	}
	wantNoStrayFiles(t, disk)
}

func TestBenchCleansUpAfterASignal(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		folder, saved := lab.Dir(t), filepath.Join(t.TempDir(), "saved.lull")
		bench := start(t, lullCommand(t, "bench", folder, "-o", saved, "--phases", "read-files", "--cache", "warm", "--files", "10", "--duration", "1h"))
		awaitPhase(t, saved, "read-files")
		if len(strayFiles(folder)) == 0 {
			t.Fatal("there is nothing to clean up")
		}
		// Only the recorder gets it, and the workload must still learn of it.
		if err := bench.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		bench.wait().want(128 + int(signal))
		if signal == syscall.SIGKILL {
			await(t, "the files to go", func() bool { return len(strayFiles(folder)) == 0 })
		} else if phase := readRuns(t, saved)[0].Phases[0]; phase.Unmeasured == "" {
			t.Errorf("a phase that was cut short has figures: %+v", phase)
		}
		wantNoStrayFiles(t, folder)
	}
}
