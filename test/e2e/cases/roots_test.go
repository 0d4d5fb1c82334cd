//go:build linux

package cases

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"lull/analyze/cause"
	"lull/test/lab"
	"lull/test/lab/need"
)

func TestRoots(t *testing.T) {
	judge(t, []slowdown{
		{name: "redis", long: true, stage: redisClient, work: "1ops", chain: words("redis-benchmark", "redis-server"), ends: anyOf(cause.Sync), says: words("fdatasync")},
		{name: "limited-server", stage: askingALimitedServer, work: "1ops", chain: words("timedcall", "timedcall"), ends: anyOf(cause.Quota), says: words("limit: For timedcall")},
		{name: "compression", stage: compressing, chain: words("dd", "kworker:compress"), ends: anyOf(cause.FS)},
		{name: "serialised", stage: underOneLock, work: "1ops", chain: words("flock"), ends: anyOf(cause.Lock), says: words("The CPU work is the same")},
	})
}

func redisClient(t *testing.T, slow bool) []string {
	dir := lab.Disk(t, "ext4").Mount
	socket := filepath.Join(dir, "socket")
	lab.Neighbour(t, "sh", urgently(command(t, "redis-server --port 0 --unixsocket %s --dir %s --appendonly yes --appendfsync %s", socket, dir, pick(slow, "everysec", "always"))...)...)
	awaitFile(t, socket)
	return command(t, "redis-benchmark -s %s -t set -c 4 -n 4000 -q", socket)
}

// timedServer starts a server that computes and sleeps for so many microseconds a request, and returns the start of its client's command.
func timedServer(t *testing.T, wrap func(...string) []string, compute, sleep int) string {
	program, dir := compile(t, "timedcall"), lab.Dir(t)
	lab.Run(t, "mkfifo", dir+"/requests", dir+"/replies")
	lab.Neighbour(t, "sh", urgently(wrap(command(t, "%s serve %s %d %d", program, dir, compute, sleep)...)...)...)
	return program + " ask " + dir
}

func askingALimitedServer(t *testing.T, slow bool) []string {
	group := lab.Cgroup(t, "cpu").LimitCPU(pick(slow, 2, 0.1))
	return command(t, "%s 200 0", timedServer(t, group.Inside, 1000, 0))
}

func compressing(t *testing.T, slow bool) []string {
	disk, text := lab.Disk(t, "btrfs"), filepath.Join(lab.Dir(t), "text")
	lab.Run(t, "mount", "-o", pick(slow, "remount", "remount,compress-force=zlib:9"), disk.Mount)
	lab.Run(t, shell("head -c 16M /dev/urandom | basenc --base16 >%s", text)...)
	return command(t, "dd if=%s of=%s/copy bs=1M conv=fsync", text, disk.Mount)
}

func underOneLock(t *testing.T, slow bool) []string {
	if online, _ := os.ReadFile("/sys/devices/system/cpu/online"); string(online) == "0\n" {
		t.Skip("with one CPU, nothing runs side by side")
	}
	file := cached(t, 32*mib)
	return shell("seq 16 | xargs -P 2 -I {} flock %s %s md5sum %[2]s", pick(slow, "--shared", "--exclusive"), file)
}

func TestChainsMatchTheClocksOfAClientAndItsServer(t *testing.T) {
	need.Root(t)
	for _, c := range []struct {
		name                            string
		requests, think, compute, sleep int
	}{
		{"a-hundred-waits", 120, 6000, 8000, 10000},
		{"thousands", 4000, 200, 300, 300},
		{"twenty-thousand", 25000, 45, 70, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			path := filepath.Join(t.ArtifactDir(), "run.lull")
			client := command(t, "%s %d %d", timedServer(t, words, c.compute, c.sleep), c.requests, c.think)
			var own struct{ Wall, Thought, Served, Slept float64 }
			must(t, json.Unmarshal([]byte(record(t, path, words("run", "--tier", "ebpf", "--"), client)), &own))
			_, report := explain(t, path)
			t.Logf("%.0f waits a second", float64(c.requests*(2+min(c.sleep, 1)))/own.Wall)
			measured := map[string]float64{}
			for _, root := range report.Roots {
				switch inServer := len(root.Chain) > 1; {
				case inServer && root.Cause == cause.Sleep:
					measured["the server's sleep"] += root.Share
					fallthrough
				case inServer:
					measured["the server"] += root.Share
				case root.Cause == cause.User:
					measured["the client's code"] += root.Share
				}
			}
			parts := map[string]float64{"the server": own.Served}
			// With short steps, a task's clock counts its wake-ups as sleep, and only CPU samples split its running time.
			if c.think >= 1000 {
				parts["the client's code"], parts["the server's sleep"] = own.Thought, own.Slept
			}
			for part, seconds := range parts {
				t.Logf("%s: %.1f%%, and %.1f%% by their own clocks", part, 100*measured[part], 100*seconds/own.Wall)
				near(t, "the share of "+part, measured[part], seconds/own.Wall, 0.03+stolen(report))
			}
		})
	}
}
