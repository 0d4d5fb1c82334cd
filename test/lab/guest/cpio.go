package guest

import (
	"bufio"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

const (
	modeDirectory = 0o040000
	modeRegular   = 0o100000
)

// An archive writes the "newc" cpio format. It keeps the first error for close.
type archive struct {
	out     *bufio.Writer
	written map[string]bool
	err     error
}

func (a *archive) entry(name string, mode uint32, data []byte) {
	const headerSize = 110
	padding := func(size int) []byte { return make([]byte, -size&3) }
	fmt.Fprintf(a.out, "070701%08x%08x%08x%08x%08x%08x%08x%032x%08x%08x%s\x00",
		len(a.written), mode, 0, 0, 1, 0, len(data), 0, len(name)+1, 0, name)
	for _, part := range [][]byte{padding(headerSize + len(name) + 1), data, padding(len(data))} {
		_, _ = a.out.Write(part) // Flush reports it
	}
}

// add writes an absolute path, once, after the folders that lead to it.
func (a *archive) add(name string, mode uint32, data []byte) {
	if name == "/" || a.written[name] {
		return
	}
	a.directory(path.Dir(name))
	a.written[name] = true
	a.entry(name[1:], mode, data)
}

func (a *archive) directory(name string) { a.add(name, modeDirectory|0o755, nil) }

func (a *archive) text(name, content string) { a.add(name, modeRegular|0o755, []byte(content)) }

// copy adds a file or a whole folder, and follows symbolic links.
func (a *archive) copy(name, source string) {
	if a.err != nil || a.written[name] && !isDirectory(source) {
		return
	}
	if !isDirectory(source) {
		var data []byte
		data, a.err = os.ReadFile(source)
		a.add(name, modeRegular|0o755, data)
		return
	}
	a.directory(name)
	var entries []fs.DirEntry
	entries, a.err = os.ReadDir(source)
	for _, entry := range entries {
		a.copy(path.Join(name, entry.Name()), filepath.Join(source, entry.Name()))
	}
}

func (a *archive) close() error {
	if a.err != nil {
		return a.err
	}
	a.entry("TRAILER!!!", 0, nil)
	return a.out.Flush()
}

func isDirectory(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}
