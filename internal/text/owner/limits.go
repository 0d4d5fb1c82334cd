package owner

import (
	"fmt"
	"math"
	"path"
	"regexp"
	"strconv"
	"strings"

	"lull/recording"
)

// A Limit is a cgroup's limit as its owner was asked for it. The owner writes the cgroup's file anew
// at each start, so a change lasts only if it is made there.
type Limit struct {
	// Key is as in "CPUQuota=" or "--memory", and Setting is that with its value.
	Key, Setting string
	// Of is as in "web.service" or "container 0123456789ab".
	Of string
	// How says where it is changed, as in "with docker update".
	How string
}

// String is as in "CPUQuota=20% of web.service".
func (l Limit) String() string { return l.Setting + " of " + l.Of }

var (
	containerFolder = regexp.MustCompile(`^(docker-|libpod-|[a-z-]+-|.*:)?([0-9a-f]{12})[0-9a-f]{52}(?:\.scope)?$`)
	podFolder       = regexp.MustCompile(`(?:^|-)pod([0-9a-f]{8})[0-9a-f_-]{24,}(?:\.slice)?$`)
	unitFolder      = regexp.MustCompile(`\.(?:service|scope|slice|socket|mount)$`)

	systemdKeys = map[recording.Resource]string{
		recording.LimitCPU: "CPUQuota=", recording.LimitMemory: "MemoryMax=",
		recording.LimitReadBytes: "IOReadBandwidthMax=", recording.LimitWriteBytes: "IOWriteBandwidthMax=",
		recording.LimitReadOps: "IOReadIOPSMax=", recording.LimitWriteOps: "IOWriteIOPSMax=",
	}
	engineFlags = map[recording.Resource]string{
		recording.LimitCPU: "--cpus", recording.LimitMemory: "--memory",
		recording.LimitReadBytes: "--device-read-bps", recording.LimitWriteBytes: "--device-write-bps",
		recording.LimitReadOps: "--device-read-iops", recording.LimitWriteOps: "--device-write-iops",
	}
)

// LimitOf reports false if the cgroup's name shows no owner, or if its owner has no word for the limit.
func LimitOf(limit recording.Limit) (Limit, bool) {
	// crun keeps the processes, and their limits, one level below the engine's cgroup.
	folder := path.Base(strings.TrimSuffix(limit.Group, "/container"))
	id := containerFolder.FindStringSubmatch(folder)
	switch pod := podFolder.FindStringSubmatch(folder); {
	case systemdKeys[limit.Resource] == "":
	case pod != nil:
		return ofPod(limit, "pod "+pod[1]+" in all")
	case id != nil && strings.Contains(limit.Group, "kubepods"):
		return ofPod(limit, "container "+id[2])
	case strings.Contains(folder, "kubepods"):
		// The kubelet keeps the node's reserve here.
	case id != nil:
		return ofContainer(limit, id[1], id[2])
	case unitFolder.MatchString(folder) && folder == path.Base(limit.Group):
		return ofUnit(limit, folder), true
	}
	return Limit{}, false
}

func ofUnit(limit recording.Limit, unit string) Limit {
	key, value := systemdKeys[limit.Resource], "/dev/"+limit.Device+" "+whole(limit.Amount, 1000, "K", "M", "G")
	switch limit.Resource {
	case recording.LimitCPU:
		value = decimal(100*limit.Amount) + "%"
	case recording.LimitMemory:
		if value = whole(limit.Amount, 1024, "K", "M", "G"); limit.Name == "memory.high" {
			key = "MemoryHigh="
		}
	}
	how := "with systemctl set-property"
	if strings.Contains(path.Dir(limit.Group), "/user@") {
		how = "with systemctl --user set-property"
	}
	return Limit{key, key + value, unit, how}
}

func ofContainer(limit recording.Limit, prefix, id string) (Limit, bool) {
	flag, value := engineFlags[limit.Resource], "/dev/"+limit.Device+":"+decimal(limit.Amount)
	how := "where the container is created"
	switch limit.Resource {
	case recording.LimitCPU:
		value = decimal(limit.Amount)
	case recording.LimitMemory:
		value = whole(limit.Amount, 1024, "k", "m", "g")
	}
	// Docker cannot update a limit on a disk.
	if docker := prefix == "docker-" || strings.Contains(limit.Group, "/docker/"); docker && limit.Device == "" {
		how = "with docker update, and " + how
	} else if prefix == "libpod-" {
		how = "with podman update, and " + how
	}
	return Limit{flag, flag + " " + value, "container " + id, how}, limit.Name != "memory.high"
}

func ofPod(limit recording.Limit, of string) (Limit, bool) {
	key, value := "limits.cpu", decimal(math.Round(1000*limit.Amount))+"m"
	if limit.Resource == recording.LimitMemory {
		key, value = "limits.memory", whole(limit.Amount, 1024, "Ki", "Mi", "Gi")
	}
	return Limit{key, key + ": " + value, of, "under resources in the pod's spec"}, limit.Device == "" && limit.Name != "memory.high"
}

func decimal(amount float64) string {
	return strconv.FormatFloat(math.Round(amount*1000)/1000, 'f', -1, 64)
}

// whole writes an amount in the largest unit that divides it.
func whole(amount, step float64, suffixes ...string) string {
	suffix := ""
	for _, next := range suffixes {
		if amount == 0 || math.Mod(amount, step) != 0 {
			break
		}
		amount, suffix = amount/step, next
	}
	return fmt.Sprint(decimal(amount), suffix)
}
