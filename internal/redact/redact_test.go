package redact

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"lull/recording"
)

func private(file string) *recording.Recording {
	const group = "/sys/fs/cgroup/acme.slice"
	return &recording.Recording{Runs: []*recording.Run{{
		Info: recording.Info{
			Host: "db7.corp.test", Target: "cgroup " + group, Label: "on db7",
			Command: []string{"/home/alice/bin/dd", "if=" + file, "--token=hunter2", "bs=4k"},
			Phases:  []recording.Phase{{Name: "load /srv/payroll"}, {Name: "read"}},
			Notes:   []string{"No symbols in /opt/acme/lib.so (owner alice), opened with hunter2.", "I/O in MB/s and/or ops; see /proc/sys/kernel/kptr_restrict"},
			Settings: []recording.Setting{
				{Name: "read_ahead_kb", Value: "128", Owner: "vda", Path: "/sys/block/vda/queue/read_ahead_kb"},
				{Name: "io.max", Value: "8:0 rbps=100", Owner: group, Path: group + "/io.max"},
				{Name: "mount", Value: "rw,lowerdir=" + file + ":/srv/payroll,addr=10.1.2.3,username=bob"},
				{Name: "cmdline", Value: "BOOT_IMAGE=/acme-kernel root=UUID=feedbeef quiet"},
				{Name: "version", Value: "6.1.0 (carol@builder) nas9:/payroll"},
			},
			Limits: []recording.Limit{{Group: group}},
		},
		Frames: []recording.Frame{{Function: "main", Module: "/home/alice/bin/dd"}, {Function: "[/opt/acme/x]"}, {Function: "net/http.Get"}},
		Threads: []recording.Thread{
			{Name: "alice-worker", Process: "dd", Cgroup: "/acme.slice/payroll.service"}, {Name: "jbd2/vda1-8", Kernel: true},
		},
		Series: []recording.Series{{Name: recording.GroupReads, Of: group + "@vda"}, {Name: recording.GroupThrottledTime, Of: group}},
	}}}
}

func TestNothingPrivateIsLeft(t *testing.T) {
	rec := private("/mnt/diary")
	Recordings(Narrowing{}, rec)
	left := fmt.Sprintf("%+v", *rec.Runs[0])
	for _, secret := range strings.Fields("db7 corp alice bob carol builder nas9 hunter2 diary acme payroll 10.1.2.3 feedbeef bs=4k http.Get") {
		if strings.Contains(left, secret) {
			t.Errorf("%q is left in %s", secret, left)
		}
	}
	for _, kept := range []string{"]/dd ", "/sys/block/vda/queue/read_ahead_kb", "]/io.max", "8:0 rbps=100", "jbd2/vda1-8", "quiet",
		"I/O in MB/s and/or ops; see /proc/sys/kernel/kptr_restrict"} {
		if !strings.Contains(left, kept) {
			t.Errorf("%q is gone from %s", kept, left)
		}
	}
}

func TestDifferencesAndReferencesSurvive(t *testing.T) {
	a, b, c := private("/mnt/a"), private("/mnt/b"), private("/mnt/a")
	rename := Recordings(Narrowing{}, a, b, c, a).Name
	first, other, same := a.Runs[0], b.Runs[0], c.Runs[0]
	if slices.Equal(first.Command, other.Command) || first.Settings[2] == other.Settings[2] {
		t.Errorf("a change is hidden: %v", first.Command)
	}
	if !slices.Equal(first.Command, same.Command) || !slices.Equal(first.Settings, same.Settings) {
		t.Errorf("a change is invented: %v and %v", first.Settings, same.Settings)
	}
	if group := first.Limits[0].Group; first.Series[0].Of != group+"@vda" || first.Series[1].Of != group {
		t.Errorf("the limit on %s lost its counters %v", group, first.Series)
	}
	if rename("on db7") != first.Label || rename("load /srv/payroll") != first.Phases[0].Name || rename("read") != "read" || rename("") != "" {
		t.Error("a selection would miss")
	}
}

func TestImportedNames(t *testing.T) {
	run := &recording.Run{Info: recording.Info{Tier: recording.TierImported, Target: "mail.txt", Label: "db7",
		Command: []string{"dd if=diary"}, Notes: []string{"mail.txt:3 is cut short"}}}
	Recordings(Narrowing{}, &recording.Recording{Runs: []*recording.Run{run}})
	if got := fmt.Sprint(run.Target, run.Label, run.Command, run.Notes); got != "[input1][label1][ARG1] [[input1]:3 is cut short]" {
		t.Errorf("got %s", got)
	}
}

func TestCommandsThatDifferInAFolderStillDoSoAlone(t *testing.T) {
	rec := &recording.Recording{}
	for _, folder := range []string{"monday", "tuesday"} {
		rec.Runs = append(rec.Runs, recording.NewBuilder(recording.Info{Command: []string{"dd", "if=/srv/" + folder + "/data", "bs=4k"}}).Run)
	}
	Recordings(Narrowing{}, rec)
	for i, want := range []string{"dd ARG1/DIR1/FILE1 ARG2", "dd ARG1/DIR2/FILE1 ARG2"} {
		if got := strings.Join(rec.Runs[i].Command, " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
