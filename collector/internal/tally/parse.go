package tally

import (
	"bytes"
	"strings"
)

// Number reads the digits that text starts with.
func Number(text []byte) uint64 {
	var n uint64
	for _, digit := range text {
		if digit < '0' || digit > '9' {
			break
		}
		n = n*10 + uint64(digit-'0')
	}
	return n
}

// ParseIO sets the counters that a task's io file holds.
func (c *Counters) ParseIO(text []byte) {
	for line := range bytes.Lines(text) {
		name, value, _ := bytes.Cut(line, []byte(": "))
		if index, known := ioCounters[string(name)]; known {
			c[index] = Number(value)
		}
	}
}

var ioCounters = map[string]int{
	"rchar": ReadBytes, "wchar": WriteBytes, "syscr": ReadCalls, "syscw": WriteCalls,
	"read_bytes": DiskRead, "write_bytes": DiskWritten,
}

// ParseCgroup returns the path in the unified hierarchy, or else in systemd's.
func ParseCgroup(text string) string {
	var unified, systemd string
	for line := range strings.SplitSeq(text, "\n") {
		_, entry, _ := strings.Cut(line, ":")
		switch controllers, path, found := strings.Cut(entry, ":"); {
		case found && controllers == "":
			unified = path
		case controllers == "name=systemd":
			systemd = path
		}
	}
	if unified == "" || unified == "/" && systemd != "" {
		return systemd
	}
	return unified
}
