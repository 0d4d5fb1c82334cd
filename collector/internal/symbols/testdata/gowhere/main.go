// Gowhere prints the address of one of its functions, and waits for the end of its input.
package main

import (
	"os"
	"reflect"
	"strconv"
)

func wait() { _, _ = os.Stdin.Read(make([]byte, 1)) }

func main() {
	_, _ = os.Stdout.WriteString("0x" + strconv.FormatUint(uint64(reflect.ValueOf(wait).Pointer()), 16) + "\n")
	wait()
}
