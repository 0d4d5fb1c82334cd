//go:build linux

package storage

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"lull/internal/fileproxy"
	"lull/sampler/internal/cmdline"
	"lull/sampler/internal/mounts"
)

// bulkSize is the size from which a file is taken to be data, whatever it is called.
const bulkSize = 1 << 20

var (
	// programFolders hold programs and what they load to start.
	programFolders = strings.Fields("/usr /lib /lib32 /lib64 /bin /sbin /etc /snap /nix/store /run /var/cache/fontconfig /var/lib/sss")
	// dataFolders are the usual exceptions to them.
	dataFolders = strings.Fields("/run/media /usr/local/pgsql/data /usr/local/mysql/data /usr/local/var")
	codeEndings = strings.Fields(".so .jar .jsa .class .pyc .node .dll .mo")
	// sideEndings are those of scripts, configuration and logs.
	sideEndings = strings.Fields(`.sh .bash .py .pl .rb .js .lua .php .awk .sql .fio .job .conf .cfg .cnf .ini .toml
		.yaml .yml .json .log .lock .pid .sock`)
)

func isCode(path string) bool {
	return slices.Contains(codeEndings, filepath.Ext(path)) || strings.Contains(path, ".so.")
}

func isSideFile(path string) bool { return slices.Contains(sideEndings, filepath.Ext(path)) }

func inProgramFolder(path string) bool {
	holds := func(folder string) bool {
		_, ok := mounts.Within(path, folder)
		return ok
	}
	return slices.ContainsFunc(programFolders, holds) && !slices.ContainsFunc(dataFolders, holds)
}

// Name takes account of a word of the command line.
func (f *Finder) Name(name cmdline.Name) {
	at := f.mounts.Resolve(name.Path)
	why := named
	if name.Kind == cmdline.Output {
		why = redirected
	}
	switch {
	case at.Missing == 0 && at.Info != nil && f.useBlockDevice(at.Info, why):
	case namesData(name, at):
		f.useMount(at.Mount, why, 0)
	}
}

func namesData(name cmdline.Name, at mounts.Place) bool {
	if name.Kind == cmdline.Joined {
		return false
	}
	exists := at.Missing == 0 && at.Info != nil
	if exists && !at.Info.IsDir() && !at.Info.IsRegular() {
		return false // such as /dev/null, which a container keeps on a tmpfs
	}
	if _, inDev := mounts.Within(at.Path, "/dev"); inDev && (at.Mount == nil || at.Mount.Point == "/dev") {
		return false
	}
	switch {
	case name.Kind == cmdline.Data:
		return true
	case isCode(name.Path):
		return false
	case exists && at.Info.IsDir():
		return true
	case exists:
		// On FAT and NTFS every file has all its mode bits set.
		program := at.Info.Mode&0o100 != 0 && at.Info.Mode&0o777 != 0o777
		return !program && (at.Info.Size >= bulkSize || !isSideFile(at.Path) && !inProgramFolder(at.Path))
	case name.Kind == cmdline.Word || isSideFile(name.Path) || inProgramFolder(at.Path):
		return false
	case at.Mount != nil && at.Mount.Point == at.Path && at.Path != "/":
		return true
	}
	// A file in a folder that is missing too is more likely a pattern or an address, such as s/a/b/.
	return at.Missing <= 1 && at.Path != "/"
}

// useBlockDevice reports whether the file is a block device.
func (f *Finder) useBlockDevice(info *fileproxy.Info, why evidence) bool {
	number := blockNumber(info)
	if number == "" {
		return false
	}
	if name := f.wholeDisk(f.sys + "/dev/block/" + number); name != "" {
		f.useDisk(name, why)
	}
	return true
}

// blockNumber returns "" for a file that is no block device.
func blockNumber(info *fileproxy.Info) string {
	if !info.IsBlockDevice() {
		return ""
	}
	return fmt.Sprintf("%d:%d", info.Major, info.Minor)
}
