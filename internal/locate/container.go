//go:build linux

package locate

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"lull/internal/text/plain"
)

var (
	// containerFolder matches the cgroups of Docker, Podman, containerd and CRI-O, and not those of their monitors.
	containerFolder = regexp.MustCompile(`^(?:docker-|libpod-|cri-containerd-|crio-|nerdctl-)?([0-9a-f]{64})(?:\.scope)?$`)
	idPrefix        = regexp.MustCompile(`^[0-9a-f]{4,64}$`)
)

func idOf(folder string) string {
	if match := containerFolder.FindStringSubmatch(folder); match != nil {
		return match[1]
	}
	return ""
}

// Container returns the container with a name, or else with an id that begins so. In Kubernetes the name may be POD/CONTAINER.
func Container(name string) *Group { return host("").container(name) }

func (h host) container(name string) *Group {
	return &Group{Name: "container " + name, find: func() (string, error) {
		if folder := h.bareContainer(name); folder != "" {
			return folder, nil
		}
		names := h.containerNames()
		find := func(match func(id string) bool) []string {
			return h.search(func(folder string) bool { return idOf(folder) != "" && match(idOf(folder)) }, func(folder string) bool { return idOf(folder) == "" })
		}
		found := find(func(id string) bool { return slices.Contains(names[id], name) })
		if len(found) == 0 && idPrefix.MatchString(name) {
			found = find(func(id string) bool { return strings.HasPrefix(id, name) })
		}
		switch len(found) {
		case 1:
			return found[0], nil
		case 0:
			return "", errors.New(absent(name))
		}
		for i, folder := range found {
			id := idOf(filepath.Base(folder))
			found[i] = append(names[id], id[:12])[0]
		}
		return "", fmt.Errorf("%q stands for several containers: %s", name, plain.List(found[:min(len(found), 5)]))
	}}
}

func absent(name string) string {
	if os.Geteuid() != 0 {
		return fmt.Sprintf("no container %q was found: only root may read most containers' names, so use sudo or give the id", name)
	}
	return fmt.Sprintf("no running container has the name or id %q", name)
}

// bareContainer returns the cgroup of a container that crun or runc runs under a name, or "".
func (h host) bareContainer(name string) string {
	var state struct {
		Crun string            `json:"cgroup-path"`
		Runc map[string]string `json:"cgroup_paths"`
	}
	if name != filepath.Base(name) {
		return ""
	}
	h.readJSON(string(h)+"/run/crun/"+name+"/status", &state)
	h.readJSON(string(h)+"/run/runc/"+name+"/state.json", &state)
	folders := []string{state.Runc[""], state.Runc["pids"]}
	for _, top := range hierarchies {
		if strings.Trim(state.Crun, "/") != "" {
			folders = append(folders, filepath.Join(top, state.Crun))
		}
	}
	for _, folder := range folders {
		if folder != "" && len(members(string(h)+folder)) > 0 {
			return string(h) + folder
		}
	}
	return ""
}

// ContainerName returns the name of the container that a cgroup lies in, or "".
func ContainerName(cgroup string) string {
	for folder := range strings.SplitSeq(cgroup, "/") {
		if id := idOf(folder); id != "" {
			return append(host("").namesOf(id)[id], "")[0]
		}
	}
	return ""
}

func (h host) containerNames() map[string][]string { return h.namesOf("*") }

// namesOf returns the names of the containers whose ids match a pattern, and perhaps of others. The fullest name comes first.
func (h host) namesOf(pattern string) map[string][]string {
	names := map[string][]string{}
	for _, file := range h.glob("/var/lib/docker/containers/" + pattern + "/config.v2.json") {
		var docker struct{ ID, Name string }
		if h.readJSON(file, &docker); docker.Name != "" {
			names[docker.ID] = []string{strings.TrimPrefix(docker.Name, "/")}
		}
	}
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
	for _, bundle := range h.glob("/run/containerd/io.containerd.runtime.v2.task/*/" + pattern) {
		h.addAnnotated(names, filepath.Base(bundle), bundle)
	}
	for _, bundle := range h.glob("/run/containers/storage/*-containers/" + pattern) {
		h.addAnnotated(names, filepath.Base(bundle), bundle+"/userdata")
	}
	return names
}

// addAnnotated takes the names from the annotations of containerd's or CRI-O's bundle.
func (h host) addAnnotated(names map[string][]string, id, bundle string) {
	var config struct{ Annotations map[string]string }
	h.readJSON(bundle+"/config.json", &config)
	for _, keys := range [][2]string{{"io.kubernetes.cri.sandbox-name", "io.kubernetes.cri.container-name"}, {"io.kubernetes.pod.name", "io.kubernetes.container.name"}} {
		if pod, name := config.Annotations[keys[0]], config.Annotations[keys[1]]; name != "" {
			names[id] = []string{pod + "/" + name, name}
		}
	}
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
