package guest

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// StockModules can be loaded with modprobe in every guest. Ext4 is built in.
var StockModules = []string{"loop", "xfs", "dm_mod", "dm_delay", "scsi_debug", "sd_mod", "null_blk", "zram"}

// addModules adds the stock and the wanted modules, what they depend on, and the script that loads the wanted ones.
func addModules(a *archive, kernelDir string, wanted []string) error {
	release, err := os.ReadFile(filepath.Join(kernelDir, "release"))
	if err != nil {
		return err
	}
	inside, outside := "/lib/modules/"+strings.TrimSpace(string(release)), filepath.Join(kernelDir, "modules")
	dependencies, err := os.ReadFile(filepath.Join(outside, "modules.dep"))
	if err != nil {
		return err
	}
	aliases, err := os.ReadFile(filepath.Join(outside, "modules.alias"))
	if err != nil {
		return err
	}

	names, script := slices.Clone(StockModules), ""
	for _, module := range wanted {
		name, _, _ := strings.Cut(module, " ")
		names = append(names, moduleName(name))
		if name == "scsi_debug" {
			script += "modprobe sd_mod\n" // without udev, nothing else would give the disk a driver
		}
		script += "modprobe " + module + "\n"
	}
	files := moduleFiles(string(dependencies), names)
	for _, file := range files {
		a.copy(path.Join(inside, file), filepath.Join(outside, file))
	}
	// Busybox reads its indexes at each load, so they list only what is there.
	a.text(inside+"/modules.dep", keepLines(string(dependencies), func(fields []string) bool {
		return slices.Contains(files, strings.TrimSuffix(fields[0], ":"))
	}))
	a.text(inside+"/modules.alias", keepLines(string(aliases), func(fields []string) bool {
		return slices.Contains(names, fields[len(fields)-1])
	}))
	a.copy(inside+"/modules.builtin", filepath.Join(outside, "modules.builtin"))
	a.text("/guest/modules", script)
	return nil
}

// moduleFiles looks names up in modules.dep, where a line lists even indirect dependencies.
func moduleFiles(dependencies string, names []string) []string {
	lines := keepLines(dependencies, func(fields []string) bool { return slices.Contains(names, moduleName(fields[0])) })
	return strings.Fields(strings.ReplaceAll(lines, ":", ""))
}

func moduleName(file string) string {
	name, _, _ := strings.Cut(path.Base(file), ".")
	return strings.ReplaceAll(name, "-", "_")
}

func keepLines(text string, keep func(fields []string) bool) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); len(fields) > 0 && keep(fields) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
