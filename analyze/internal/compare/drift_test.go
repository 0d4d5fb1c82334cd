package compare_test

import (
	"slices"
	"strings"
	"testing"

	"lull/analyze"
	"lull/recording"
	"lull/test/scene"
)

// fromDisk reads 40 MiB in some slices, and waits for the disk for most of each.
func fromDisk(slices int, requests uint64) *scene.Scene {
	s := scene.New(recording.TierEBPF)
	dd, bytes := s.Thread("dd"), uint64(40*scene.MiB/slices)
	return s.Play(slices, func() {
		dd.Runs(5*scene.MS, scene.InCopy).Reads(bytes).Waits(95*scene.MS, scene.OnRead, recording.WakeUnknown)
		dd.Did(recording.Activity{DiskRead: bytes}).Issues(recording.OpRead, requests/uint64(slices), bytes*uint64(slices)/requests, 95*scene.MS, 1)
	})
}

// jittery copies from the cache, by so many MiB less and more than a mean in turn.
func jittery(mean, by uint64) *scene.Scene {
	s := scene.New(recording.TierEBPF)
	dd := s.Thread("dd")
	return s.Play(10, func() {
		dd.Runs(100*scene.MS, scene.InCopy).Reads((mean - by + 2*by*uint64(len(s.Run.Slices)%2)) * scene.MiB)
	})
}

func TestOneRunASideNeedsMoreThanDrift(t *testing.T) {
	allocating := func(bytes uint64) *scene.Scene {
		return scene.Reader{Bytes: bytes * scene.MiB, CPU: scene.InAllocator}.Scene()
	}
	for name, c := range map[string]struct {
		base, next *scene.Scene
		want       string
	}{
		"the disk is slower for a moment": {fromDisk(2, 320), fromDisk(3, 320), analyze.Unclear},
		"the disk is slower throughout":   {fromDisk(10, 320), fromDisk(16, 320), analyze.Slower},
		"the disk is a little slower":     {fromDisk(10, 320), fromDisk(12, 360), analyze.Unclear},
		"the disk is far slower":          {fromDisk(10, 320), fromDisk(40, 320), analyze.Slower},
		"a count changed":                 {fromDisk(10, 320), fromDisk(16, 3200), analyze.Slower},
		"a setting changed":               {fromDisk(10, 320).Set("disk", "scheduler", "none"), fromDisk(16, 320).Set("disk", "scheduler", "bfq"), analyze.Slower},
		"fresh pages cost more":           {allocating(100), allocating(30), analyze.Unclear},
		"steady runs":                     {jittery(100, 0), jittery(65, 0), analyze.Slower},
		"runs that scatter in between":    {jittery(100, 30), jittery(65, 20), analyze.Unclear},
	} {
		diff := scene.Compare(t, c.base, c.next)
		settles := slices.ContainsFunc(diff.Findings, func(f analyze.Finding) bool { return f.Try == "lull ab --base job --new job" })
		if diff.Verdict != c.want || settles != (c.want == analyze.Unclear) || strings.Contains(strings.Join(diff.Summary, " "), "small") {
			t.Errorf("%s: got %q and %+v, want %s", name, diff.Summary, diff.Findings, c.want)
		}
	}
}

func TestOneSettingIsNotConfounded(t *testing.T) {
	confounded := func(base, next *scene.Scene, before, after string) bool {
		base.Run.Command, next.Run.Command = strings.Split(before, ","), strings.Split(after, ",")
		return slices.ContainsFunc(scene.Compare(t, base, next).Findings, func(f analyze.Finding) bool { return f.ID == "confounded" })
	}
	for _, c := range []struct {
		before, after string
		want          bool
	}{
		{"job", "job", false},
		{"job,localhost:40123", "job,localhost:51877", false},
		{"job", "cgexec,-g,blkio:slow,job", false},
		{"sh,-c,echo none > /sys/scheduler; job", "sh,-c,echo bfq > /sys/scheduler; job", false},
		{"job,--depth=32", "job,--depth=1", true},
	} {
		base := fromDisk(10, 320).Set("disk", "scheduler", "none").Set("disk", "nr_requests", "128").Set("disk", "wbt_lat_usec", "2000")
		next := fromDisk(40, 320).Set("disk", "scheduler", "bfq").Set("disk", "nr_requests", "256").Set("disk", "wbt_lat_usec", "0")
		if got := confounded(base, next, c.before, c.after); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
	limited := scene.QuotaReader(25*scene.MS, 75*scene.MS).Set("cgroup", "cpu.max", "25000 100000")
	if confounded(scene.Reader{Bytes: 40 * scene.MiB}.Scene(), limited, "job,a", "job,b") {
		t.Error("time at a new quota was put down to the command too")
	}
}
