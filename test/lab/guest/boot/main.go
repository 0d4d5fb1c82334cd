// Boot runs a shell script in a QEMU guest, prints its output and exits with its status.
//
//	go run ./test/lab/guest/boot -kernel 6.1 -add bin/lull -- 'lull doctor'
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"lull/test/lab/guest"
)

const (
	statusUsage       = 2
	statusGuestFailed = 125
)

func main() { os.Exit(run()) }

func run() int {
	options := guest.Options{Stream: os.Stdout, Files: map[string]string{}}
	kernel := flag.String("kernel", string(guest.Linux612), fmt.Sprint("the series to boot, one of ", guest.SinceOldest, " or ", guest.Linux61Arm))
	console := flag.Bool("console", false, "print the kernel's console afterwards")
	flag.Func("add", "put a `program` on PATH with its libraries, or another file or folder in /work (repeatable)", func(name string) error {
		if info, err := os.Stat(name); err == nil && (info.IsDir() || info.Mode()&0o111 == 0) {
			options.Files[filepath.Base(name)] = name
		} else {
			options.Programs = append(options.Programs, name)
		}
		return nil
	})
	flag.Func("module", "load a `module`, given with its parameters (repeatable)", func(module string) error {
		options.Modules = append(options.Modules, module)
		return nil
	})
	flag.Func("qemu", "add `arguments` to the emulator's, for further devices", func(arguments string) error {
		options.QEMU = append(options.QEMU, strings.Fields(arguments)...)
		return nil
	})
	flag.StringVar(&options.CommandLine, "append", "", "add to the kernel's command line")
	flag.IntVar(&options.DiskMiB, "disk", 0, "attach a blank "+guest.ScratchDisk+" of this many `MiB`")
	flag.IntVar(&options.MemoryMiB, "memory", 0, "memory in `MiB` (default 1024)")
	flag.IntVar(&options.CPUs, "cpus", 0, "number of CPUs (default 2)")
	flag.DurationVar(&options.Timeout, "timeout", 0, "give up after this long (default 3m)")
	flag.Parse()
	if flag.NArg() == 0 {
		fmt.Fprintln(os.Stderr, "usage: boot [flags] -- SCRIPT")
		flag.PrintDefaults()
		return statusUsage
	}
	options.Script = strings.Join(flag.Args(), " ")

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	result, err := guest.Boot(ctx, guest.Kernel(*kernel), options)
	if err != nil {
		fmt.Fprintln(os.Stderr, "boot:", err)
		return statusGuestFailed
	}
	if *console {
		fmt.Fprint(os.Stderr, result.Console)
	}
	return result.Status
}
