//go:build linux

package ebpf

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"lull/recording"
)

const (
	objectsInName = "LULL_TEST_OBJECTS_IN"
	smallFiles    = 150
)

// The test binary is its own workload.
func init() {
	if folder := os.Getenv(objectsInName); folder != "" {
		runtime.LockOSThread()
		useFiles(folder)
		usePipe()
		useNagle()
		os.Exit(0)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func useFiles(folder string) {
	name, block := filepath.Join(folder, "gone soon"), make([]byte, 1000)
	file := must(unix.Open(name, unix.O_CREAT|unix.O_RDWR|unix.O_DSYNC, 0o600))
	must(0, unix.Unlink(name))
	for range 10 {
		must(unix.Write(file, block))
	}
	for i := range 5 {
		must(unix.Pread(file, block, int64(9-2*i)*1000))
	}
	must(0, unix.Fsync(file))
	must(unix.Sendfile(must(unix.Open(filepath.Join(folder, "copy"), unix.O_CREAT|unix.O_WRONLY, 0o600)), file, new(int64), 7000))

	must(0, unix.Mkdir(filepath.Join(folder, "many"), 0o700))
	must(0, unix.Chdir(folder))
	for i := range smallFiles {
		small := must(unix.Open(fmt.Sprint("many/", i), unix.O_CREAT|unix.O_WRONLY, 0o600))
		must(unix.Write(small, block[:10]))
		must(0, unix.Close(small))
	}
}

func usePipe() {
	var ends [2]int
	must(0, unix.Pipe(ends[:]))
	must(unix.FcntlInt(uintptr(ends[1]), unix.F_SETPIPE_SZ, 2*os.Getpagesize()))
	data := make([]byte, 3*os.Getpagesize())
	go func() {
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(ends[0]), Events: unix.POLLIN}}, -1)
		time.Sleep(200 * time.Millisecond)
		must(unix.Read(ends[0], make([]byte, len(data))))
	}()
	// The runtime's signals can end a write early.
	for rest := data; len(rest) > 0; {
		rest = rest[must(unix.Write(ends[1], rest)):]
	}
}

// useNagle sends each request in two parts.
func useNagle() {
	listener, client := must(unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)), must(unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0))
	must(0, unix.Bind(listener, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	must(0, unix.Listen(listener, 1))
	must(0, unix.Connect(client, must(unix.Getsockname(listener))))
	server, _, _ := unix.Accept(listener)
	go func() {
		for {
			_, _, _ = unix.Recvfrom(server, make([]byte, 2), unix.MSG_WAITALL)
			must(unix.Write(server, []byte("r")))
		}
	}()
	for range 8 {
		must(unix.Write(client, []byte("h")))
		must(unix.Write(client, []byte("b")))
		_, _ = unix.Read(client, make([]byte, 1))
	}
}

func sumCalls(run *recording.Run, call recording.Call, match func(recording.Object) bool) (sum recording.Calls) {
	for _, slice := range run.Slices {
		for _, c := range slice.Objects.Calls {
			if c.Call == call && match(run.Object(c.Object)) {
				sum.Count, sum.Bytes, sum.Sequential = sum.Count+c.Count, sum.Bytes+c.Bytes, sum.Sequential+c.Sequential
			}
		}
	}
	return sum
}

func reading(run *recording.Run, property recording.Property, match func(recording.Object) bool) (most uint64) {
	for _, slice := range run.Slices {
		for _, r := range slice.Objects.Readings {
			if r.Property == property && match(run.Object(r.Object)) {
				most = max(most, r.Value)
			}
		}
	}
	return most
}

func TestObjectsAreNamedAndCounted(t *testing.T) {
	trial := begin(t)
	folder, run := must(filepath.EvalSymlinks(t.TempDir())), trial.run
	pid := trial.launch(objectsInName + "=" + folder + " exec " + must(os.Executable()))
	for done := 0; done == 0; trial.cut() {
		time.Sleep(30 * time.Millisecond)
		done, _ = unix.Wait4(pid, nil, unix.WNOHANG, nil)
	}

	file := func(name string) func(recording.Object) bool {
		return func(o recording.Object) bool { return string(o.Folder) == folder && string(o.Name) == name }
	}
	inMany := func(o recording.Object) bool { return string(o.Folder) == folder+"/many" }
	summed := func(o recording.Object) bool { return inMany(o) && o.Kind == recording.ObjectFolder }
	client := func(o recording.Object) bool { return o.Kind == recording.ObjectTCP && !o.Accepted }
	for name, c := range map[string][2]recording.Calls{
		"writes to a deleted file": {sumCalls(run, recording.CallWrite, file("gone soon")), {Count: 10, Bytes: 10000, Sequential: 10}},
		"random reads":             {sumCalls(run, recording.CallRead, file("gone soon")), {Count: 5, Bytes: 5000}},
		"syncs":                    {sumCalls(run, recording.CallSync, file("gone soon")), {Count: 1}},
		"sendfile's source":        {sumCalls(run, recording.CallCopyFrom, file("gone soon")), {Count: 1, Bytes: 7000}},
		"sendfile's destination":   {sumCalls(run, recording.CallCopyTo, file("copy")), {Count: 1, Bytes: 7000}},
		"unlinks in a folder":      {sumCalls(run, recording.CallUnlink, file("")), {Count: 1}},
		"opens by a relative path": {sumCalls(run, recording.CallOpen, inMany), {Count: smallFiles}},
		"writes to small files":    {sumCalls(run, recording.CallWrite, inMany), {Count: smallFiles, Bytes: 10 * smallFiles, Sequential: smallFiles}},
		"those past the first 32":  {sumCalls(run, recording.CallWrite, summed), {Count: smallFiles - 32, Bytes: 10 * (smallFiles - 32), Sequential: smallFiles - 32}},
		"sends":                    {sumCalls(run, recording.CallWrite, client), {Count: 16, Bytes: 16}},
	} {
		if c[0] != c[1] {
			t.Errorf("%s: %+v, want %+v", name, c[0], c[1])
		}
	}
	if mode := reading(run, recording.PropertyOpenMode, file("gone soon")); mode != recording.ModeSync {
		t.Errorf("the open mode is %b", mode)
	}
	isPipe := func(o recording.Object) bool { return o.Kind == recording.ObjectPipe }
	if size := reading(run, recording.PropertyBuffer, isPipe); size != uint64(2*os.Getpagesize()) {
		t.Errorf("the pipe holds %d bytes", size)
	}
	waited := map[recording.Condition]time.Duration{}
	for _, slice := range run.Slices {
		for _, wait := range slice.Spans {
			from, to := slice.Bounds(&wait)
			waited[run.Object(wait.Object).Condition] += to - from
		}
	}
	if waited[recording.ConditionFull] < 50*time.Millisecond || waited[recording.ConditionNagle] < 80*time.Millisecond {
		t.Errorf("waits by condition: %v", waited)
	}
	if t.Failed() {
		t.Logf("%+v", run.Objects)
	}
}

func TestCountingIsNoPartOfTheTimeThatCallsStandFor(t *testing.T) {
	const traced, quota = 52 * time.Millisecond, 36 * time.Millisecond
	for calls, want := range map[uint64]time.Duration{26_000: traced - quota, 500: traced - time.Millisecond} {
		if got := withoutCounting(&recording.ObjectUse{Traced: traced, System: []recording.SystemCalls{{Count: calls}}}, quota); got != want {
			t.Errorf("%d calls stand for %v, want %v", calls, got, want)
		}
	}
}

func TestCountingPausesWhileCallsAreFrequent(t *testing.T) {
	const reads = 1_000_000
	trial := beginWithin(t, 0.03)
	run, pid := trial.run, trial.launch("exec dd if=/dev/zero of=/dev/null bs=1 count=1000000 2>/dev/null")
	for done := 0; done == 0; trial.cut() {
		time.Sleep(30 * time.Millisecond)
		done, _ = unix.Wait4(pid, nil, unix.WNOHANG, nil)
	}
	counted := sumCalls(run, recording.CallRead, func(o recording.Object) bool { return o.Name == "zero" }).Count
	var traced time.Duration
	for _, slice := range run.Slices {
		traced += slice.Objects.Traced
	}
	// There are as many writes, and no machine counts a call in less.
	const leastCost = 100 * time.Nanosecond
	allowed := callsCredit + time.Duration(mostForCalls*float64(time.Second+run.End()))
	if counted == 0 || counted >= reads || time.Duration(2*counted)*leastCost > allowed || traced == 0 || traced >= run.End() {
		t.Errorf("%d of %d reads were counted, in %v of %v", counted, reads, traced, run.End())
	}
}
