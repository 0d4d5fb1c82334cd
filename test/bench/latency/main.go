//go:build linux

// Latency holds Lull's account of a server's requests against their client's: the mean latency for three kinds of
// server at three rates, and the counts with 100,000 connections in flight. It exits with 1 if Lull is too far off.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

var (
	rows        = flag.String("rows", "threads,loop,go,crowd", "the kinds of server to time, and crowd for the counts")
	length      = flag.Duration("time", 3*time.Second, "the length of each load")
	work        = flag.Duration("work", 10*time.Microsecond, "the time for which a server computes each reply")
	wait        = flag.Duration("wait", 0, "the time for which it then holds the reply back, as if it had called another server")
	budget      = flag.String("budget", "3%", "Lull's budget")
	connections = flag.Int("connections", 100_000, "the size of the crowd")
	role        = flag.String("as", "", "be one of the processes")
	port        = flag.Int("port", 1000, "the port of that process's server")
)

func main() {
	flag.Parse()
	log.SetFlags(0)
	// Children die with the thread that started them.
	runtime.LockOSThread()
	roles := map[string]func(){
		"": isolate, "judge": judge, "threads": serveByThreads, "loop": serveByLoop, "go": serveByGoroutines,
		"holders": startHolders, "holder": hold, "asker": ask,
	}
	if roles[*role] == nil {
		log.Fatalf("latency: there is no role %q", *role)
	}
	roles[*role]()
}

func check(err error) {
	if err != nil {
		log.Fatalf("latency %s: %v", *role, err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// self prepares this program in another role.
func self(role string, port int) *exec.Cmd {
	cmd := exec.Command(must(os.Executable()), append(os.Args[1:len(os.Args):len(os.Args)], "-as", role, "-port", fmt.Sprint(port))...)
	cmd.Stderr, cmd.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

// isolate runs the benchmark in a network namespace of its own.
func isolate() {
	cmd := self("judge", *port)
	cmd.Stdout, cmd.SysProcAttr.Cloneflags = os.Stdout, unix.CLONE_NEWNET
	check(cmd.Run())
}

func judge() {
	loopback := must(unix.NewIfreq("lo"))
	loopback.SetUint16(unix.IFF_UP)
	check(unix.IoctlIfreq(must(unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)), unix.SIOCSIFFLAGS, loopback))
	right := true
	for row := range strings.SplitSeq(*rows, ",") {
		if row == "crowd" {
			right = countCrowd() && right
			continue
		}
		for _, rate := range []float64{100, 2000, 20_000} {
			*port++
			right = timeServer(row, rate) && right
		}
	}
	if !right {
		check(errors.New("a figure misses its goal"))
	}
}

// A group is processes that share two pipes. Each writes a byte when it has done a step, and reads one before the next.
type group struct {
	members  []*exec.Cmd
	to, from *os.File
}

func startGroup(members ...*exec.Cmd) *group {
	input, to, err := os.Pipe()
	check(err)
	from, output, err := os.Pipe()
	check(err)
	for _, cmd := range members {
		cmd.Stdin, cmd.Stdout = input, output
		check(cmd.Start())
	}
	check(errors.Join(input.Close(), output.Close()))
	return &group{members, to, from}
}

func (g *group) await(count int)   { must(io.ReadFull(g.from, make([]byte, count))) }
func (g *group) release(count int) { must(g.to.Write(make([]byte, count))) }

func (g *group) stop() {
	for _, cmd := range g.members {
		_, _ = cmd.Process.Kill(), cmd.Wait()
	}
}

func sayDone()      { must(os.Stdout.Write([]byte{0})) }
func awaitRelease() { must(os.Stdin.Read([]byte{0})) }
