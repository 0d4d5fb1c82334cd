//go:build linux && amd64 && long

package cases

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lull/recording"
	"lull/test/lab"
)

const (
	pythonJob = `import json, re, sqlite3, threading, zlib
def work():
    for n in range(120):
        text = json.dumps([{"n": i, "s": str(i) * 5} for i in range(3000)])
        sorted(json.loads(zlib.decompress(zlib.compress(text.encode()))), key=lambda row: re.sub("1", "2", row["s"]))
thread = threading.Thread(target=work); thread.start(); work(); thread.join()`
	sqliteJob = `create table t(n, s); create index i on t(s);
with recursive c(n) as (select 1 union all select n + 1 from c where n < 400000) insert into t select n, hex(randomblob(20)) from c;
select count(*) from t a join t b on a.s = b.s; vacuum;`
)

func TestLongDebiansProgramsUnwindToTheirStart(t *testing.T) {
	pg := newPostgres(t)
	for _, program := range []struct {
		name, shown string
		stage       func(t *testing.T) []string
	}{
		{"python3", "_PyEval_EvalFrameDefault", func(t *testing.T) []string { return append(command(t, "/usr/bin/python3 -c"), pythonJob) }},
		{"sqlite3", "sqlite3_step", func(t *testing.T) []string { return append(command(t, "sqlite3 %s/db", lab.Dir(t)), sqliteJob) }},
		{"postgres", "PostgresMain", func(t *testing.T) []string {
			dir, start := pg.server(t, lab.Disk(t, "ext4"), false)
			client := pg.bin + "/pgbench -U lull -h " + dir
			return shell(`%s & trap "kill -INT $!; wait" EXIT; timeout 60 sh -c 'until %s; do sleep 0.02; done'; %s -iq postgres; %[3]s -c 4 -T 4 postgres`,
				start, pg.ready(dir), client)
		}},
	} {
		t.Run(program.name, func(t *testing.T) {
			path := filepath.Join(t.ArtifactDir(), "run.lull")
			record(t, path, words("run", "--tier", "ebpf", "--"), program.stage(t))
			whole, err := recording.ReadFile(path)
			must(t, err)
			samples, waits := unwoundShares(whole.Runs[0], program.name)
			t.Logf("%.1f%% of the samples and %.1f%% of the waits reach the thread's start", 100*samples, 100*waits)
			if !(samples >= 0.95) {
				t.Error("want 95% of the samples")
			}
			lab.Run(t, lab.Binary(t), "export", "--format", "pprof", "-o", path+".pprof", path)
			if top := lab.Run(t, "go", "tool", "pprof", "-top", "-cum", path+".pprof"); !strings.Contains(top, program.shown) {
				t.Errorf("pprof does not show %s:\n%s", program.shown, top)
			}
		})
	}
}

// unwoundShares returns the parts of a program's samples and waits that reach the start of their thread.
func unwoundShares(run *recording.Run, program string) (samples, waits float64) {
	reaches := func(id recording.StackID) bool {
		stack := run.Stacks[id]
		if len(stack) < 3 {
			return false
		}
		last, before := run.Frames[stack[len(stack)-1]], run.Frames[stack[len(stack)-2]]
		// A further thread starts in two functions of the C library, which have names only with its debug file.
		inLibc := func(f recording.Frame, names ...string) bool {
			return strings.Contains(f.Module, "/libc.so") && slices.Contains(append(names, recording.UnknownFunction), f.Function)
		}
		return strings.HasPrefix(before.Function, "__libc_start_main") || inLibc(before, "start_thread") && inLibc(last, "clone", "clone3")
	}
	var all, reached [2]float64
	count := func(kind int, thread recording.ThreadID, stack recording.StackID, n uint32) {
		if run.Threads[thread].Process != program {
			return
		}
		if all[kind] += float64(n); reaches(stack) {
			reached[kind] += float64(n)
		}
	}
	for _, slice := range run.Slices {
		for _, sample := range slice.Samples {
			count(0, sample.Thread, sample.Stack, sample.Count)
		}
		for _, times := range slice.Times {
			if times.State == recording.Blocked {
				count(1, times.Thread, times.Stack, times.Count)
			}
		}
	}
	return reached[0] / all[0], reached[1] / all[1]
}
