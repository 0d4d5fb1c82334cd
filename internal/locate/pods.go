//go:build linux

package locate

import (
	"cmp"
	"regexp"
)

// An Identity says which container a cgroup is. The names are untrusted text.
type Identity struct {
	// ID has 64 hexadecimal digits.
	ID string
	// These are "" outside Kubernetes. Workload is the Deployment, StatefulSet, DaemonSet or job, and stays the
	// same when the pod is replaced. Container is "" for the pause container, which only holds a pod's namespaces.
	Namespace, Workload, Pod, Container string

	// names are all that it answers to, with the usual one first.
	names  []string
	folder string
}

// Name is the engine's name for the container, or POD/CONTAINER. It is "" if none was found.
func (c Identity) Name() string {
	if len(c.names) == 0 {
		return ""
	}
	return c.names[0]
}

// Members lists the container's processes. One that is started again has another Identity.
func (c Identity) Members() []int {
	if c.folder == "" {
		return nil
	}
	return members(c.folder)
}

// fullName tells the container from every other.
func (c Identity) fullName() string {
	if c.Namespace != "" && c.Container != "" {
		return c.Namespace + "/" + c.Name()
	}
	return cmp.Or(c.Name(), c.ID[:12])
}

// annotate takes the names from containerd's or CRI-O's annotations, or Docker's labels, and reports whether they are a pod's.
func (c *Identity) annotate(keys map[string]string) bool {
	if c.Pod = cmp.Or(keys["io.kubernetes.cri.sandbox-name"], keys["io.kubernetes.pod.name"]); c.Pod == "" {
		return false
	}
	c.Namespace, c.Workload = cmp.Or(keys["io.kubernetes.cri.sandbox-namespace"], keys["io.kubernetes.pod.namespace"]), workloadOf(c.Pod)
	const pause = "POD"
	if name := cmp.Or(keys["io.kubernetes.cri.container-name"], keys["io.kubernetes.container.name"], pause); name != pause {
		c.Container = name
		c.names = []string{c.Pod + "/" + name, name, c.Namespace + "/" + c.Pod + "/" + name, c.Namespace + "/" + c.Workload + "/" + name}
	}
	return true
}

// Controllers make a pod's name of their own and these endings.
const (
	randomEnd    = `[bcdfghjklmnpqrstvwxz2456789]{5}`
	templateHash = `[4-9bcdf]`
)

var (
	// A Deployment adds its template's hash, and a CronJob the minute. A StatefulSet adds only an ordinal.
	podEnding = regexp.MustCompile(`(?:(?:-` + templateHash + `{6,10}|-\d{8,9}(?:-\d+)?)?-` + randomEnd + `|-\d+)$`)
	// What comes before the random end is cut to fit a name of 63 characters.
	cutPodEnding = regexp.MustCompile(`(?:-` + templateHash + `{1,10}|-\d{1,9})?-?` + randomEnd + `$`)
)

// workloadOf reads a pod's owner from its name, since only the API server has more.
func workloadOf(pod string) string {
	ending := podEnding
	if len(pod) == 63 && cutPodEnding.MatchString(pod) {
		ending = cutPodEnding
	}
	return cmp.Or(ending.ReplaceAllString(pod, ""), pod)
}

// Pods lists the containers of this machine's pods. The zero value is ready for use by one goroutine.
type Pods struct {
	host  host
	known map[string]Identity // by folder
}

// Containers returns those that have a process, without the pause containers.
// It walks the cgroup tree, but reads the files of a named container only once.
func (p *Pods) Containers() (running []Identity) {
	engines, known := p.host.engines(), map[string]Identity{}
	for _, folder := range p.host.containerFolders() {
		c, found := p.known[folder]
		if !found {
			c = engines.identify(folder)
		}
		if c.Pod != "" || c.Name() != "" {
			known[folder] = c
		}
		if c.Container != "" {
			running = append(running, c)
		}
	}
	p.known = known
	return running
}
