package owner

import (
	"strings"
	"testing"

	"lull/recording"
)

func TestLimitsAreInTheirOwnersTerms(t *testing.T) {
	id := "0123456789ab" + strings.Repeat("c", 52)
	const pod = "/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod1a2b3c4d_0000_1111_2222_333344445555.slice"
	cpu := recording.Limit{Resource: recording.LimitCPU, Amount: 0.07, Name: "cpu.max"}
	memory := recording.Limit{Resource: recording.LimitMemory, Amount: 1536 << 20, Name: "memory.max"}
	high := recording.Limit{Resource: recording.LimitMemory, Amount: 1 << 30, Name: "memory.high"}
	reads := recording.Limit{Resource: recording.LimitReadBytes, Amount: 2e6, Name: "io.max", Device: "vda"}
	for _, c := range []struct {
		group     string
		limit     recording.Limit
		want, how string
	}{
		{"/system.slice/web.service", cpu, "CPUQuota=7% of web.service", "systemctl set-property"},
		{"/batch.slice", memory, "MemoryMax=1536M of batch.slice", "systemctl set-property"},
		{"/user.slice/user-1.slice/user@1.service/app.slice/a.service", high, "MemoryHigh=1G of a.service", "--user"},
		{"/user.slice/user-1.slice/user@1.service", reads, "IOReadBandwidthMax=/dev/vda 2M of user@1.service", "systemctl set-property"},
		{"/system.slice/docker-" + id + ".scope", cpu, "--cpus 0.07 of container 0123456789ab", "docker update"},
		{"/memory/docker/" + id, memory, "--memory 1536m of container 0123456789ab", "docker update"},
		{"/blkio/docker/" + id, reads, "--device-read-bps /dev/vda:2000000 of container 0123456789ab", "created"},
		{"/machine.slice/libpod-" + id + ".scope/container", cpu, "--cpus 0.07 of container 0123456789ab", "podman update"},
		{pod + "/cri-containerd-" + id + ".scope", cpu, "limits.cpu: 70m of container 0123456789ab", "spec"},
		{pod, memory, "limits.memory: 1536Mi of pod 1a2b3c4d in all", "spec"},
		{"/cpu/kubepods/pod1a2b3c4d-0000-1111-2222-333344445555", cpu, "limits.cpu: 70m of pod 1a2b3c4d in all", "spec"},
		// Their owners have no word for these.
		{pod + "/crio-" + id + ".scope", reads, "", ""},
		{"/kubepods.slice", memory, "", ""},
		{"/system.slice/docker-" + id + ".scope", high, "", ""},
		{"/system.slice/web.service/worker", cpu, "", ""},
		{"/system.slice/web.service/container", cpu, "", ""},
		{"/by-hand", cpu, "", ""},
	} {
		c.limit.Group = "/sys/fs/cgroup" + c.group
		if got, known := LimitOf(c.limit); known != (c.want != "") || known && (got.String() != c.want || !strings.Contains(got.How, c.how)) {
			t.Errorf("%s: got %q, changed %q, known %v; want %q", c.group, got, got.How, known, c.want)
		}
	}
}
