//go:build linux

package locate

import (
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
	containerFolder = regexp.MustCompile(`^(?:docker-|libpod-|libpod-payload-|cri-containerd-|crio-|nerdctl-|.*:cri-containerd:)?([0-9a-f]{64})(?:\.scope)?$`)
	idPrefix        = regexp.MustCompile(`^[0-9a-f]{4,64}$`)
)

func idOf(folder string) string {
	if match := containerFolder.FindStringSubmatch(filepath.Base(folder)); match != nil {
		return match[1]
	}
	return ""
}

// containerFolders returns the cgroups of the containers that have a process. One may lie in another, as in kind.
func (h host) containerFolders() []string {
	return h.search(func(folder string) bool { return idOf(folder) != "" }, func(string) bool { return true })
}

// Container returns the container with a name, or else with an id that begins so. In Kubernetes
// the name may be CONTAINER, POD/CONTAINER, NAMESPACE/POD/CONTAINER or NAMESPACE/WORKLOAD/CONTAINER.
func Container(name string) *Group { return host("").container(name) }

func (h host) container(name string) *Group {
	return &Group{Name: "container " + name, find: func() (string, error) {
		if folder := h.bareContainer(name); folder != "" {
			return folder, nil
		}
		var named, numbered []Identity
		engines := h.engines()
		for _, folder := range h.containerFolders() {
			switch c := engines.identify(folder); {
			case slices.Contains(c.names, name):
				named = append(named, c)
			case idPrefix.MatchString(name) && strings.HasPrefix(c.ID, name):
				numbered = append(numbered, c)
			}
		}
		if len(named) == 0 {
			named = numbered
		}
		switch len(named) {
		case 1:
			return named[0].folder, nil
		case 0:
			return "", errors.New(absent(name))
		}
		var choices []string
		for _, c := range named[:min(len(named), 5)] {
			choices = append(choices, c.fullName())
		}
		return "", fmt.Errorf("%q stands for several containers: %s", name, plain.List(choices))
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

// ContainerName returns the name of the innermost container that a cgroup lies in, or "". In Kubernetes it is POD/CONTAINER.
func ContainerName(cgroup string) string { return ContainerOf(cgroup).Name() }

// ContainerOf identifies the innermost container that a cgroup lies in. The ID is "" if it lies in none.
func ContainerOf(cgroup string) Identity { return host("").containerOf(cgroup) }

func (h host) containerOf(cgroup string) Identity {
	for idOf(cgroup) == "" {
		above := filepath.Dir(cgroup)
		if above == cgroup {
			return Identity{}
		}
		cgroup = above
	}
	for _, top := range hierarchies {
		if _, err := os.Stat(string(h) + top + cgroup); err == nil {
			return h.engines().identify(string(h) + top + cgroup)
		}
	}
	return h.engines().identify(string(h) + hierarchies[0] + cgroup)
}
