package guest

import (
	"bufio"
	"debug/elf"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"lull/internal/text/shell"
)

//go:embed init.sh
var initScript string

func writeInitramfs(name, kernelDir string, options Options) error {
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	defer file.Close()
	a := &archive{out: bufio.NewWriter(file), written: map[string]bool{}}
	for _, dir := range []string{"/dev", "/proc", "/sys", "/sbin", "/tmp", "/var/tmp", "/mnt", "/run", "/root", "/work"} {
		a.directory(dir)
	}
	a.text("/init", initScript)
	a.text("/etc/passwd", "root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/tmp:/bin/sh\n")
	a.text("/etc/group", "root:x:0:\nnogroup:x:65534:\n")
	a.text("/guest/script", options.preamble()+options.Script+"\n")
	busybox := filepath.Join(kernelDir, "busybox") // comes with a kernel of another architecture
	if _, err := os.Stat(busybox); err != nil {
		busybox = "busybox"
	}
	if err := addProgram(a, "/bin", busybox); err != nil {
		return err
	}
	for _, program := range options.Programs {
		if err := addProgram(a, "/usr/bin", program); err != nil {
			return err
		}
	}
	for inside, outside := range options.Files {
		if !path.IsAbs(inside) {
			inside = "/work/" + inside
		}
		a.copy(path.Clean(inside), outside)
	}
	modules := options.Modules
	if options.DiskMiB > 0 {
		modules = append([]string{"virtio_pci", "virtio_blk"}, modules...)
	}
	if err := addModules(a, kernelDir, modules); err != nil {
		return err
	}
	if err := a.close(); err != nil {
		return err
	}
	return file.Close()
}

func (o *Options) preamble() string {
	var script strings.Builder
	for _, program := range o.Programs {
		name := filepath.Base(program)
		// Busybox's shell would prefer its own applet to the program on PATH.
		fmt.Fprintf(&script, "alias %s\n", shell.Quote(name+"=/usr/bin/"+name))
		if name == "lull" {
			script.WriteString("export LULL_BINARY=/usr/bin/lull\n")
		}
	}
	for _, pair := range o.Env {
		fmt.Fprintf(&script, "export %s\n", shell.Quote(pair))
	}
	return script.String()
}

var libraryPath = regexp.MustCompile(`(?m)(/\S+) \(0x[0-9a-f]+\)$`)

func addProgram(a *archive, dir, program string) error {
	source, err := findProgram(program)
	if err != nil {
		return err
	}
	a.copy(path.Join(dir, filepath.Base(program)), source)
	if !isDynamic(source) {
		return nil
	}
	listing, err := exec.Command("ldd", source).Output()
	if err != nil {
		return fmt.Errorf("listing the libraries of %s: %w", source, err)
	}
	for _, match := range libraryPath.FindAllStringSubmatch(string(listing), -1) {
		a.copy(path.Clean(match[1]), match[1])
	}
	return nil
}

// findProgram takes a name for one on PATH or in /usr/sbin, and failing that for a file in the current folder.
func findProgram(program string) (string, error) {
	for _, candidate := range []string{program, "/usr/sbin/" + program, "./" + program} {
		if found, err := exec.LookPath(candidate); err == nil {
			return found, nil
		}
	}
	return "", fmt.Errorf("%w: needs the program %s", ErrMissing, program)
}

func isDynamic(program string) bool {
	file, err := elf.Open(program)
	if err != nil {
		return false // a script
	}
	defer file.Close()
	return slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
}
