//go:build linux && long

package services

import (
	"encoding/json"
	"strings"
	"testing"

	"lull/analyze"
	"lull/test/lab"
	"lull/test/lab/guest"
)

// bundle writes the configuration of a container with namespaces of its own and a quota, whose root is /work/root.
func bundle(t *testing.T, cgroup string, cpus float64, capabilities []string, script string) {
	type object = map[string]any
	var namespaces []object
	for kind := range strings.FieldsSeq("pid mount ipc uts network cgroup") {
		namespaces = append(namespaces, object{"type": kind})
	}
	mount := func(kind, at string, options ...string) object {
		return object{"type": kind, "source": kind, "destination": at, "options": append(options, "nosuid")}
	}
	config, _ := json.Marshal(object{
		"ociVersion": "1.0.0", "root": object{"path": "/work/root"},
		"process": object{
			"args": []string{"/bin/sh", "-c", script}, "env": []string{"PATH=/bin"}, "cwd": "/", "user": object{"uid": 0, "gid": 0},
			"capabilities": object{"bounding": capabilities, "effective": capabilities, "permitted": capabilities},
		},
		"mounts": []object{mount("proc", "/proc"), mount("tmpfs", "/dev"), mount("sysfs", "/sys", "ro"), mount("cgroup", "/sys/fs/cgroup", "ro")},
		"linux":  object{"namespaces": namespaces, "cgroupsPath": cgroup, "resources": object{"cpu": object{"quota": int(cpus * 100_000), "period": 100_000}}},
	})
	write(t, "config.json", string(config))
}

const (
	busy = "dd if=/dev/zero of=/dev/null bs=64k"
	// A guest's root is its initial RAM disk, which cannot be pivoted away from.
	crunRun = "crun run --no-pivot "
	podman  = "CONTAINERS_CONF=/work/containers.conf podman --storage-driver vfs --events-backend none --cgroup-manager cgroupfs "
)

func TestLongContainers(t *testing.T) {
	if !underSystemd(t, func(o *guest.Options) { o.Programs = append(o.Programs, lab.Binary(t), "crun", "podman", "conmon") }) {
		return
	}
	sh(t, "mkdir -p root/bin; cp /bin/busybox /usr/bin/lull root/bin; for name in sh dd sleep; do ln -s busybox root/bin/$name; done")

	t.Run("a workload in crun", func(t *testing.T) {
		const start = crunRun + "-d db >/dev/null 2>&1"
		bundle(t, "/bare", 0.1, []string{}, "exec "+busy)
		sh(t, start)
		defer sh(t, "crun delete -f db")
		report := acrossRestart(t, "--container db", "cat /sys/fs/cgroup/bare/cgroup.procs", "crun delete -f db; "+start)
		wantRoot(t, report.Roots, "ready.quota", "cpu.max = 10000 100000")
	})

	t.Run("a workload in Podman, with the daemon", func(t *testing.T) {
		const start = podman + "run -d --name cache --network none --cpus 0.1 --ulimit nofile=1024:1024 --rootfs /work/root /bin/" + busy
		const pid = podman + "inspect -f '{{.State.Pid}}' cache 2>/dev/null"
		write(t, "containers.conf", "[engine]\nno_pivot_root = true\n")
		write(t, "lull.yaml", "watch: {step: 2s}\ntargets: [{name: cached, container: cache}]")
		sh(t, "lull daemon --state-dir state --config lull.yaml >daemon.log 2>&1 & echo $! >daemon.pid")
		defer sh(t, "kill $(cat daemon.pid)")
		await(t, "lull daemon --state-dir state targets | grep 'cached.*absent'")
		sh(t, start)
		defer sh(t, podman+"rm -f -t 0 cache")
		report := acrossRestart(t, "--container cache", pid, podman+"rm -f -t 0 cache; "+start+"; sleep 10")
		id := sh(t, podman+"inspect -f '{{.Id}}' cache 2>/dev/null")[:12]
		wantRoot(t, report.Roots, "ready.quota", "--cpus 0.1 of container")
		wantRoot(t, topRoots(t, sh(t, "lull top --json --count 3 --container "+id), "cache"), "ready.quota", "--cpus 0.1")
		sh(t, "lull daemon --state-dir state save --target cached --last 6s -o saved.lull; lull report saved.lull", "--cpus 0.1 of container "+id)
	})

	for tier, capabilities := range map[string][]string{"proc": {}, "ebpf": {"CAP_BPF", "CAP_PERFMON", "CAP_SYS_ADMIN", "CAP_SYSLOG", "CAP_SYS_PTRACE"}} {
		t.Run("Lull inside, in the "+tier+" tier", func(t *testing.T) {
			bundle(t, "/"+tier, 0.5, capabilities, busy+" & lull attach -q -p $! -d 5s -o inside.lull && lull top --json --count 3 >top.json")
			sh(t, "rm -f root/inside.lull; "+crunRun+tier)
			report := decode[analyze.Report](t, sh(t, "lull report --json root/inside.lull"))
			if wantRoot(t, report.Roots, "ready.quota", "cpu.max = 50000 100000"); string(report.Tier) != tier {
				t.Errorf("the tier is %s: %q", report.Tier, report.Notes)
			}
			wantRoot(t, topRoots(t, sh(t, "cat root/top.json"), "dd"), "ready.quota", "cpu.max")
		})
	}
}
