//go:build linux

package bpf

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/btf"
)

// bioPrograms run for every bio of every disk, so they are loaded only where a device needs them.
// One that is made later is known by its counters.
var bioPrograms = []string{KernelProgOnBioComplete, KernelProgOnBioQueue}

func configureBios(spec *ebpf.CollectionSpec, kernel *btf.Spec) {
	if tracepointArguments(kernel, "block_bio_queue") != 1 || !hasDeviceWithoutRequests() {
		for _, name := range bioPrograms {
			delete(spec.Programs, name)
		}
	}
}

func hasDeviceWithoutRequests() bool {
	folders, _ := filepath.Glob("/sys/block/*")
	return slices.ContainsFunc(folders, func(folder string) bool {
		if _, err := os.Stat(folder + "/mq"); err == nil {
			return false
		}
		sectors, _ := os.ReadFile(folder + "/size")
		return string(sectors) != "0\n"
	})
}
