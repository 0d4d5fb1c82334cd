//go:build linux

package locate

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"
)

// engines reads what container engines keep of their containers. It serves one search.
type engines struct {
	host
	// stores holds the names in Podman's stores, by root and then by id.
	stores map[host]map[string][]string
}

func (h host) engines() engines { return engines{h, map[host]map[string][]string{}} }

// identify names the container that has a cgroup.
//
// The engine's files may be at any path, as under k3s, and in another mount namespace, as in kind or when
// Lull is in a pod. The container's monitor leads to them: it has the engine's root, and containerd's
// works in a bundle that lies beside those of the pod's other containers.
func (e engines) identify(folder string) Identity {
	c := Identity{ID: idOf(folder), folder: folder}
	monitor := e.monitorOf(folder)
	if monitor != "" && c.annotate(host(monitor+"/cwd").annotations("/../"+c.ID)) {
		return c
	}
	if !e.lookUnder(e.host, &c) && monitor != "" {
		e.lookUnder(host(monitor+"/root"), &c)
	}
	return c
}

// monitorOf returns the folder in /proc of the shim or conmon that started a container.
// It is "" unless that is root's, since any user could otherwise make up pods.
func (h host) monitorOf(folder string) string {
	inside := members(folder)
	proc, err := procfs.NewFS(string(h) + "/proc")
	if err != nil || len(inside) == 0 {
		return ""
	}
	pid := inside[0]
	for range len(inside) + 1 {
		process, err := proc.Proc(pid)
		if err != nil {
			return ""
		}
		if !slices.Contains(inside, pid) {
			if status, err := process.NewStatus(); err != nil || status.UIDs[0] != 0 {
				return ""
			}
			return string(h) + "/proc/" + strconv.Itoa(pid)
		}
		stat, _ := process.Stat() // one that has ended has no parent
		pid = stat.PPID
	}
	return ""
}

// lookUnder tries the engines' usual paths below a root, and reports whether one knew the container.
func (e engines) lookUnder(root host, c *Identity) bool {
	for _, pattern := range []string{"/run/containerd/io.containerd.runtime.v2.task/*/" + c.ID, "/run/containers/storage/*-containers/" + c.ID + "/userdata"} {
		for _, bundle := range root.glob(pattern) {
			if c.annotate(root.annotations(strings.TrimPrefix(bundle, string(root)))) {
				return true
			}
		}
	}
	var docker struct {
		Name   string
		Config struct{ Labels map[string]string }
	}
	if root.readJSON(string(root)+"/var/lib/docker/containers/"+c.ID+"/config.v2.json", &docker); docker.Name != "" {
		c.annotate(docker.Config.Labels)
		c.names = append(c.names, strings.TrimPrefix(docker.Name, "/"))
		return true
	}
	if e.stores[root] == nil {
		e.stores[root] = root.podmanNames()
	}
	c.names = e.stores[root][c.ID]
	return len(c.names) > 0
}

func (h host) annotations(bundle string) map[string]string {
	var config struct{ Annotations map[string]string }
	h.readJSON(string(h)+bundle+"/config.json", &config)
	return config.Annotations
}

func (h host) podmanNames() map[string][]string {
	names := map[string][]string{}
	for _, store := range []string{"/var/lib/containers/storage", "/run/containers/storage", "/home/*/.local/share/containers/storage"} {
		for _, file := range h.glob(store + "/*-containers/*containers.json") {
			var podman []struct {
				ID    string
				Names []string
			}
			h.readJSON(file, &podman)
			for _, container := range podman {
				// A user's own store must not rename another's container.
				if names[container.ID] == nil {
					names[container.ID] = container.Names
				}
			}
		}
	}
	return names
}

// readJSON leaves value alone if the file is not there or not ours to read. A user may have put anything in its place.
func (h host) readJSON(path string, value any) {
	const largest = 16 << 20
	files := h.filesAt(path)
	info, err := files.Lstat(path)
	if err != nil || !info.IsRegular() || info.Size > largest {
		return
	}
	if file, err := files.Open(path, info.Inode); err == nil {
		defer file.Close()
		text := make([]byte, info.Size)
		n, _ := file.ReadAt(text, 0)
		_ = json.Unmarshal(text[:n], value)
	}
}
