//go:build linux

package cases

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"lull/analyze"
	"lull/test/lab"
	"lull/test/lab/need"
)

func TestTheFirstRootSaysWhyItsObjectIsSlow(t *testing.T) {
	need.Root(t)
	for says, c := range map[string]slowdown{
		"their pipe holds only 16 KiB": {name: "pipe", work: "1ops", stage: func(t *testing.T, slow bool) []string {
			return command(t, "%s pipe %d", compile(t, "channels"), pick(slow, mib, 16<<10))
		}},
		"Nagle's algorithm": {name: "nagle", work: "1ops", stage: func(t *testing.T, slow bool) []string {
			return command(t, "%s tcp %d", compile(t, "channels"), pick(slow, 1, 0))
		}},
		"; the file is fragmented":     {name: "fragmented", says: words("on scattered"), stage: readingFragments},
		"; the writes go to unwritten": {name: "unwritten", says: words("on redo"), stage: syncingIntoPreallocation},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := t.ArtifactDir()
			good, bad := c.record(t, dir, "good", false), c.record(t, dir, "bad", true)
			diff := compare(t, good, bad)
			for name, roots := range map[string][]analyze.Root{"the diff": diff.Roots, "the slow run": diff.New.Roots} {
				busy := crowded(diff.Base) || crowded(diff.New)
				if !strings.Contains(roots[0].Text, says) && busy {
					t.Skipf("other programs took the CPUs, and the first root of %s is %q", name, roots[0].Text)
				}
				lacks := func(words string) bool { return !strings.Contains(roots[0].Text, words) }
				if lacks(says) || slices.ContainsFunc(c.says, lacks) || len(roots[0].Actions) == 0 {
					t.Errorf("the first root of %s is %+v", name, roots[0])
				}
			}
			if text := diff.Base.Roots[0].Text; strings.Contains(text, says) {
				t.Errorf("the healthy run has %q", text)
			}
		})
	}
}

func readingFragments(t *testing.T, slow bool) []string {
	const size, piece = 8 * mib, 4096
	disk := lab.Disk(t, "ext4")
	path := disk.File("scattered", pick[int64](slow, size, 2*size))
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	must(t, err)
	defer file.Close()
	for at := int64(2*size - 2*piece); slow && at >= 0; at -= 2 * piece {
		must(t, unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, at, piece))
	}
	must(t, file.Sync())
	disk.Set("queue/nr_requests", 4)
	return shell("for i in 1 2 3 4 5 6; do dd if=%s of=/dev/null bs=2M iflag=direct; done", path)
}

func syncingIntoPreallocation(t *testing.T, slow bool) []string {
	disk := lab.Disk(t, "ext4")
	path := filepath.Join(disk.Mount, "redo")
	if slow {
		lab.Run(t, "fallocate", "-l", "8M", path)
	} else {
		disk.File("redo", 8*mib)
	}
	return command(t, "dd if=/dev/zero of=%s bs=4k count=600 oflag=direct,dsync conv=notrunc", path)
}

var traced = regexp.MustCompile(`(?m)^(?:\d+ +)?p?(read|write)(?:64)?\(\d+<(/[^>]*)>.* = (\d+)$`)

// strace itself is recorded too, so both see the very same calls.
func TestEachFilesCallsAndBytesEqualStraces(t *testing.T) {
	need.Root(t)
	need.Program(t, "strace")
	dir, logs := lab.Dir(t), lab.Dir(t)
	path := filepath.Join(logs, "run.lull")
	record(t, path, words("run", "--tier", "ebpf", "--every-call", "--"), append(command(t, "strace -ff -y -s 0 -e trace=read,write,pread64,pwrite64 -o %s/trace", logs),
		shell("cd %s; seq 200000 >numbers; sort -r numbers -o sorted; dd if=sorted of=copy bs=1000; gzip -k copy; tar cf all.tar numbers copy.gz; rm numbers", dir)...))
	type call struct{ file, name string }
	want, got := map[call][2]float64{}, map[call][2]float64{}
	traces, _ := filepath.Glob(logs + "/trace.*")
	for _, trace := range traces {
		text, err := os.ReadFile(trace)
		must(t, err)
		for _, match := range traced.FindAllStringSubmatch(string(text), -1) {
			bytes, _ := strconv.ParseFloat(match[3], 64)
			if key := (call{match[2], match[1]}); strings.HasPrefix(key.file, dir) {
				want[key] = [2]float64{want[key][0] + 1, want[key][1] + bytes}
			}
		}
	}
	for _, object := range decode[analyze.Report](t, "report", "--json", path).Objects {
		for _, c := range object.Calls {
			if strings.HasPrefix(object.Name, dir) && (c.Call == "read" || c.Call == "write") {
				got[call{object.Name, c.Call}] = [2]float64{c.Count, c.Bytes}
			}
		}
	}
	if len(want) < 9 || !maps.Equal(got, want) {
		t.Errorf("Lull has\n%v\nand strace\n%v", got, want)
	}
}

func TestNamesOfObjectsStayTextAndDoNotSurviveRedaction(t *testing.T) {
	need.Root(t)
	dir := filepath.Join(lab.Dir(t), "payroll folder")
	must(t, os.Mkdir(dir, 0o700))
	path, page, name := filepath.Join(lab.Dir(t), "run.lull"), filepath.Join(lab.Dir(t), "page.html"), "payroll\x1b[2J<img src=x>"
	t.Setenv("TARGET", filepath.Join(dir, name))
	record(t, path, words("run", "--tier", "ebpf", "--"), shell(`seq 9 >"$TARGET"; %s tcp 1`, compile(t, "channels")))
	outputs := func(flags ...string) string {
		lab.Run(t, append(words(lab.Binary(t), "export", "-o", page, path), flags...)...)
		html, err := os.ReadFile(page)
		must(t, err)
		return string(html) + lab.Run(t, append(words(lab.Binary(t), "report", "--all", "--by", "file,socket", path), flags...)...)
	}
	plain, redacted := outputs(), outputs("--redact")+lab.Run(t, lab.Binary(t), "report", "--json", "--redact", path)
	for _, secret := range words("payroll", "127.0.0.1") {
		if !strings.Contains(plain, secret) || strings.Contains(redacted, secret) {
			t.Errorf("%s is shown: %v, and after redaction: %v", secret, strings.Contains(plain, secret), strings.Contains(redacted, secret))
		}
	}
	if html, _, _ := strings.Cut(plain, "</html>"); strings.Contains(plain, "\x1b") || strings.Contains(html, "<img") {
		t.Error("a file's name became markup or a control sequence")
	}
}
