package main

import (
	"fmt"
	"os"

	"lull/internal/locate"
)

// This comes before any command, since it may start the program anew.
func init() {
	if err := locate.JoinHost(); err != nil {
		fmt.Fprintln(os.Stderr, "lull: other containers' limits cannot be seen:", err)
	}
}
