package owner

import (
	"strings"
	"testing"
)

func TestOfTakesTheInnermostContainer(t *testing.T) {
	a, b := strings.Repeat("a", 64), strings.Repeat("b", 64)
	for cgroup, want := range map[string]string{
		"/system.slice/docker-" + a + ".scope/kubelet.slice/cri-containerd-" + b + ".scope": "container " + b[:12],
		"/system.slice/docker-" + a + ".scope/system.slice/kubelet.service":                 "container " + a[:12],
		"/system.slice/k3s.service/kubepods-pod1.slice:cri-containerd:" + b:                 "container " + b[:12],
		"/system.slice/cache.service/libpod-payload-" + b:                                   "container " + b[:12],
		"/system.slice/cache.service/runtime":                                               "cache.service",
	} {
		if got := Of(cgroup); got != want {
			t.Errorf("%s belongs to %q, want %q", cgroup, got, want)
		}
	}
}
