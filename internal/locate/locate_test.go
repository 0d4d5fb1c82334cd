//go:build linux

package locate

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const cgroups = "sys/fs/cgroup/"

func (h host) write(t *testing.T, files map[string]string) host {
	t.Helper()
	for name, text := range files {
		if strings.HasPrefix(name, cgroups) {
			name += "/cgroup.procs"
		}
		name = filepath.Join(string(h), name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return h
}

func id(start string) string { return start + strings.Repeat("0", 64-len(start)) }

func wantMembers(t *testing.T, g *Group, complaint string, want ...int) {
	t.Helper()
	if err := g.Check(); (err == nil) != (complaint == "") || err != nil && !strings.Contains(err.Error(), complaint) {
		t.Errorf("%s: got the error %v, want %q", g.Name, err, complaint)
	}
	if got := g.Members(); !slices.Equal(got, want) {
		t.Errorf("%s has %v, want %v", g.Name, got, want)
	}
}

func TestUnitIsFoundInAnySlice(t *testing.T) {
	const db = cgroups + `systemd/system.slice/system-db.slice/db@15\x2dmain.service`
	h := host(t.TempDir()).write(t, map[string]string{
		cgroups + "systemd": "1", db: "11", db + "/child": "12", cgroups + "systemd/system.slice/org.web.service": "21",
		cgroups + "systemd/user.slice/user-1.slice/user@1.service/app.slice/sync.service":        "31",
		cgroups + "systemd/user.slice/user-1.slice/user@1.service/app.slice/org.web.service":     "32",
		cgroups + "systemd/system.slice/docker-" + id("a") + ".scope/system.slice/guest.service": "41",
	})
	wantMembers(t, h.unit(`db@15\x2dmain.service`), "", 11, 12)
	wantMembers(t, h.unit("org.web"), "", 21)
	wantMembers(t, h.unit("sync"), "", 31)
	wantMembers(t, h.unit("guest"), "is not running")
	wantMembers(t, h.unit("db"), `unlike db@15\x2dmain.service`)
}

func TestContainerIsFoundByNameOrID(t *testing.T) {
	annotations := func(pod string) string {
		return `{"annotations": {"io.kubernetes.cri.sandbox-name": "` + pod + `", "io.kubernetes.cri.container-name": "app"}}`
	}
	const tasks = "run/containerd/io.containerd.runtime.v2.task/k8s.io/"
	h := host(t.TempDir()).write(t, map[string]string{
		cgroups: "1",
		cgroups + "system.slice/docker-" + id("aaaa1") + ".scope":                "11",
		"var/lib/docker/containers/" + id("aaaa1") + "/config.v2.json":           `{"ID": "` + id("aaaa1") + `", "Name": "/db"}`,
		"var/lib/docker/containers/" + id("dead") + "/config.v2.json":            `{"ID": "` + id("dead") + `", "Name": "/stopped"}`,
		"var/lib/docker/containers/" + id("bad") + "/config.v2.json":             `{"ID": `,
		cgroups + "machine.slice/libpod-conmon-" + id("aaaa2") + ".scope":        "20",
		cgroups + "machine.slice/libpod-" + id("aaaa2") + ".scope":               "",
		cgroups + "machine.slice/libpod-" + id("aaaa2") + ".scope/container":     "21",
		"var/lib/containers/storage/overlay-containers/volatile-containers.json": `[{"id": "` + id("aaaa2") + `", "names": ["cache"]}]`,
		cgroups + "kubepods/pod1/" + id("b1"):                                    "31",
		cgroups + "kubepods/pod2/" + id("b2"):                                    "32",
		tasks + id("b1") + "/config.json":                                        annotations("web-1"),
		tasks + id("b2") + "/config.json":                                        annotations("web-2"),
		cgroups + "bare":                                                         "41",
		"run/crun/bare/status":                                                   `{"pid": 41, "cgroup-path": "/bare"}`,
		"run/crun/rootless/status":                                               `{"pid": 42, "cgroup-path": ""}`,
		"run/runc/other/state.json":                                              `{"cgroup_paths": {"": "/sys/fs/cgroup/bare"}}`,
	})
	for name, pid := range map[string]int{"db": 11, "aaaa1": 11, id("aaaa2"): 21, "cache": 21, "web-2/app": 32, "bare": 41, "other": 41} {
		wantMembers(t, h.container(name), "", pid)
	}
	wantMembers(t, h.container("app"), "several containers: web-1/app and web-2/app")
	wantMembers(t, h.container("aaaa"), "several containers")
	for _, absent := range []string{"stopped", "rootless", "*", "../crun/bare"} {
		wantMembers(t, h.container(absent), absent)
	}

	// A container that is made anew has another id and another cgroup.
	db := h.container("db")
	wantMembers(t, db, "", 11)
	h.write(t, map[string]string{cgroups + "system.slice/docker-" + id("aaaa1") + ".scope": ""})
	if pids := db.Members(); len(pids) > 0 {
		t.Errorf("a stopped container has %v", pids)
	}
	h.write(t, map[string]string{
		cgroups + "system.slice/docker-" + id("c") + ".scope":      "51",
		"var/lib/docker/containers/" + id("c") + "/config.v2.json": `{"ID": "` + id("c") + `", "Name": "/db"}`,
	})
	db.nextSearch = time.Time{}
	if pids := db.Members(); !slices.Equal(pids, []int{51}) {
		t.Errorf("after a restart it has %v", pids)
	}
}
