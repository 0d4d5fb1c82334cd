//go:build linux

package tier

import (
	"os"
	"strconv"
)

// Numbered lists the entries of a folder whose names are positive numbers, as in /proc.
func Numbered(dir string) []int {
	folder, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(-1)
	return Numbers(names)
}

// Numbers returns those of some words that are positive numbers.
func Numbers(words []string) []int {
	var ids []int
	for _, word := range words {
		if id, err := strconv.Atoi(word); err == nil && id > 0 {
			ids = append(ids, id)
		}
	}
	return ids
}
