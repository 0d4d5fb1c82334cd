//go:build linux

package locate

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// process adds a process to /proc, with its root and its working folder below that.
func (h host) process(t *testing.T, pid, parent, uid int, root, cwd string) {
	t.Helper()
	folder := fmt.Sprint("proc/", pid)
	h.write(t, map[string]string{
		folder + "/stat":                 fmt.Sprintf("%d (a) S %d%s", pid, parent, strings.Repeat(" 0", 50)),
		folder + "/status":               fmt.Sprintf("Uid:\t%d\t%[1]d\t%[1]d\t%[1]d\n", uid),
		filepath.Join(root, cwd, "init"): "",
	})
	for link, target := range map[string]string{"root": root, "cwd": filepath.Join(root, cwd)} {
		if err := os.Symlink(filepath.Join(string(h), target), filepath.Join(string(h), folder, link)); err != nil {
			t.Fatal(err)
		}
	}
}

func ofContainerd(namespace, pod, container string) string {
	return fmt.Sprintf(`{"annotations": {"io.kubernetes.cri.sandbox-namespace": %q, "io.kubernetes.cri.sandbox-name": %q, "io.kubernetes.cri.container-name": %q}}`, namespace, pod, container)
}

func TestPodsAreNamedWhereverContainerdKeepsThem(t *testing.T) {
	const pod, tasks = "web-7d9c5b6f4d-x2k8p", "/io.containerd.runtime.v2.task/k8s.io/"
	node := "system.slice/docker-" + id("d") + ".scope/"
	for name, c := range map[string]struct{ root, state, cgroup string }{
		"kubeadm":       {"", "run/containerd", "kubepods.slice/kubepods-pod1.slice/cri-containerd-%s.scope"},
		"k3s":           {"", "run/k3s/containerd", "system.slice/k3s.service/kubepods-pod1.slice:cri-containerd:%s"},
		"k0s":           {"", "run/k0s/containerd", "kubepods/pod1/%s"},
		"kind":          {"node", "run/containerd", node + "kubelet.slice/kubelet-kubepods.slice/cri-containerd-%s.scope"},
		"Lull in a pod": {"host", "run/containerd", "kubepods/pod1/%s"},
	} {
		t.Run(name, func(t *testing.T) {
			cgroup, bundles := fmt.Sprintf(c.cgroup, id("a")), filepath.Join(c.root, c.state)+tasks
			h := host(t.TempDir()).write(t, map[string]string{
				cgroups: "1", cgroups + node: "2", cgroups + cgroup: "22\n21", cgroups + fmt.Sprintf(c.cgroup, id("b")): "20",
				bundles + id("a") + "/config.json": ofContainerd("shop", pod, "app"),
				bundles + id("b") + "/config.json": ofContainerd("shop", pod, ""),
			})
			h.process(t, 10, 1, 0, c.root, c.state+tasks+id("b"))
			for pid, parent := range map[int]int{20: 10, 21: 10, 22: 21} {
				h.process(t, pid, parent, 1000, "image", "")
			}
			for _, name := range []string{"app", pod + "/app", "shop/" + pod + "/app", "shop/web/app"} {
				wantMembers(t, h.container(name), "", 22, 21)
			}
			pods := Pods{host: h}
			for range 2 {
				all := pods.Containers()
				if len(all) != 1 {
					t.Fatalf("got %+v", all)
				}
				for _, got := range append(all, h.containerOf("/"+cgroup+"/inner")) {
					if fields := []string{got.ID, got.Namespace, got.Workload, got.Pod, got.Container, got.Name()}; !slices.Equal(fields, []string{id("a"), "shop", "web", pod, "app", pod + "/app"}) || len(got.Members()) != 2 {
						t.Errorf("got %q with %v", fields, got.Members())
					}
				}
			}
			h.write(t, map[string]string{cgroups + cgroup: ""})
			if all := pods.Containers(); len(all) > 0 {
				t.Errorf("a container that ended is listed: %+v", all)
			}
		})
	}
}

func TestOtherEnginesAreReadThroughTheirMonitors(t *testing.T) {
	const labels = `{"io.kubernetes.pod.namespace": "shop", "io.kubernetes.pod.name": "db-0", "io.kubernetes.container.name": "%s"}`
	h := host(t.TempDir()).write(t, map[string]string{
		cgroups: "1",
		cgroups + "system.slice/cache.service/libpod-payload-" + id("a"):                            "21",
		"host/var/lib/containers/storage/overlay-containers/containers.json":                        `[{"id": "` + id("a") + `", "names": ["systemd-cache"]}]`,
		cgroups + "kubepods.slice/crio-" + id("b") + ".scope":                                       "",
		cgroups + "kubepods.slice/crio-" + id("b") + ".scope/container":                             "22",
		"host/run/containers/storage/overlay-containers/" + id("b") + "/userdata/config.json":       `{"annotations": ` + fmt.Sprintf(labels, "postgres") + `}`,
		cgroups + "kubepods.slice/docker-" + id("c") + ".scope":                                     "23",
		"host/var/lib/docker/containers/" + id("c") + "/config.v2.json":                             `{"Name": "/k8s_backup", "Config": {"Labels": ` + fmt.Sprintf(labels, "backup") + `}}`,
		cgroups + "user.slice/" + id("d"):                                                           "24",
		"home/user/run/containerd/io.containerd.runtime.v2.task/k8s.io/" + id("d") + "/config.json": ofContainerd("shop", "db-0", "forged"),
	})
	h.process(t, 10, 1, 0, "host", "")
	h.process(t, 11, 1, 1000, "home/user", "")
	for pid, parent := range map[int]int{21: 10, 22: 10, 23: 10, 24: 11} {
		h.process(t, pid, parent, 0, "image", "")
	}
	for name, pid := range map[string]int{"systemd-cache": 21, "shop/db/postgres": 22, "shop/db-0/backup": 23, "k8s_backup": 23} {
		wantMembers(t, h.container(name), "", pid)
	}
	wantMembers(t, h.container("forged"), "forged")
}

func TestWorkloadOutlastsItsPods(t *testing.T) {
	long := strings.Repeat("a", 52)
	for pod, want := range map[string]string{
		"web-7d9c5b6f4d-x2k8p": "web", "apache-httpd-x2k8p": "apache-httpd", "redis-7-5c6b8d9f7-zzzzz": "redis-7", "db-12": "db", "pg-15-0": "pg-15",
		"backup-29012345-q7w4z": "backup", "backup-29012345-3-q7w4z": "backup", "migrate-q7w4z": "migrate", "etcd-node1": "etcd-node1", "shell": "shell", "-1": "-1",
		long + "-7d9c5x2k8p": long, long + "aaaaaax2k8p": long + "aaaaaa", long + "aaaaa-x2k8p": long + "aaaaa",
	} {
		if got := workloadOf(pod); got != want {
			t.Errorf("%s belongs to %s, want %s", pod, got, want)
		}
	}
}
