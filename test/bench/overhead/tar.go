//go:build linux

package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

var smallFiles = flag.Int("files", 100_000, "the `number` of small files that tar reads")

var (
	lullEveryCall = profiler{name: "lull --every-call", wrap: func(b *bench) []string { return slices.Insert(lull.wrap(b), 2, "--every-call") }}
	straceCounts  = profiler{name: "strace -c", wrap: func(b *bench) []string { return []string{"strace", "-f", "-c", "-o", b.output(), "--"} }}
	perfTrace     = profiler{name: "perf trace -s", wrap: func(b *bench) []string { return []string{"perf", "trace", "-s", "-o", b.output(), "--"} }}
	// callCounters are the ways to count every system call.
	callCounters = []profiler{lullEveryCall, straceCounts, perfTrace}

	tarRate = regexp.MustCompile(`(\d+) files a minute`)
)

// An archive named /dev/null would spare tar its reads.
const timedTar = `began=$(date +%s%N); tar -cf /dev/zero -C "$0" . || exit; echo $(($1 * 60000000000 / ($(date +%s%N) - began))) files a minute`

// tar archives cached files of 2 KiB, a hundred to a folder.
func (b *bench) tar() error {
	tree := filepath.Join(b.dir, "tree")
	for i := 0; i < *smallFiles && b.round == 0; i++ {
		folder := filepath.Join(tree, fmt.Sprint(i/100))
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(folder, fmt.Sprint(i)), make([]byte, 2048), 0o600); err != nil {
			return err
		}
	}
	job := []string{"sh", "-c", timedTar, tree, fmt.Sprint(*smallFiles)}
	if _, err := b.timed("sync", "-f", tree); err != nil {
		return err
	}
	if _, err := b.timed(job...); err != nil { // this fills the cache
		return err
	}
	_, err := b.slowdowns(percent("tar of small files: slowdown", ""), job, tarRate, append([]profiler{lull}, callCounters...)...)
	return err
}
