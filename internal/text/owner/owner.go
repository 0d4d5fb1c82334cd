// Package owner reads from a cgroup's path who made it: systemd, a container engine or Kubernetes.
package owner

import (
	"regexp"
	"strings"
)

var (
	container = regexp.MustCompile(`^(?:.*[/:-])?([0-9a-f]{12})[0-9a-f]{52}(?:\.scope|/|$)`)
	service   = regexp.MustCompile(`^.*/([^/]+\.service)(?:/|$)`)
)

// Of returns the innermost container, or else the systemd service, that a cgroup belongs to, or "".
func Of(cgroup string) string {
	if match := container.FindStringSubmatch(cgroup); match != nil {
		return "container " + match[1]
	}
	// All of a user's programs lie beneath their manager.
	if match := service.FindStringSubmatch(cgroup); match != nil && !strings.HasPrefix(match[1], "user@") {
		return match[1]
	}
	return ""
}
