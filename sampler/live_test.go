//go:build linux

package sampler

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"lull/recording"
	"lull/sampler/internal/fixture"
	"lull/test/lab"
	"lull/test/lab/need"
)

// record runs a command as the collector would. Without a hint, only observing can tell anything.
func record(t *testing.T, hint bool, argv ...string) *recording.Run {
	t.Helper()
	builder := recording.NewBuilder(recording.Info{})
	s := New(builder)
	defer s.Close()
	if hint {
		s.Hint(argv, "/")
	}
	s.Start()
	command := exec.Command(argv[0], argv[1:]...)
	command.Dir = "/"
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	pid := command.Process.Pid
	thread := builder.Thread(recording.Thread{PID: pid, TID: pid})
	for ended := false; !ended; time.Sleep(5 * time.Millisecond) {
		var info unix.Siginfo
		ended = unix.Waitid(unix.P_PID, pid, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil) == nil && info.Signo != 0
		s.Observe([]int{pid})
		if ended {
			s.Ending()
		}
		slice := recording.Slice{Start: builder.Run.End(), End: s.now(), Times: []recording.Time{{Thread: thread}}}
		s.Count(&slice)
		s.Follow(&slice)
		builder.Run.Slices = append(builder.Run.Slices, slice)
	}
	if err := command.Wait(); err != nil {
		t.Fatalf("%q: %v", argv, err)
	}
	s.Describe()
	return builder.Run
}

func total(t *testing.T, run *recording.Run, series string) (sum uint64) {
	for i := range run.Slices {
		sum += fixture.Counts(t, run, &run.Slices[i])[series]
	}
	return sum
}

func TestRunsOnTwoDisksHaveTheSameSettings(t *testing.T) {
	var settings [2]map[string]string
	for i := range settings {
		disk := lab.SizedDisk(t, "ext4", 32*lab.MiB)
		disk.Set("queue/scheduler", "none")
		path := disk.File("data", 4*lab.MiB)
		argv := []string{"dd", "if=" + path, "of=/dev/null", "bs=64k", "iflag=direct"}
		if i == 1 {
			lab.Warm(t, path)
			argv = argv[:4]
		}
		run := record(t, true, argv...)
		fixture.Equal(t, fixture.Roles(run.Devices)["disk"], disk.Name)
		if read := total(t, run, "disk.read_bytes "+disk.Name); i == 0 && read < 4*lab.MiB {
			t.Errorf("counted %d bytes of a direct read of 4 MiB", read)
		}
		settings[i] = map[string]string{}
		for _, s := range run.Settings {
			settings[i][s.Scope+":"+s.Name] = s.Value
		}
	}
	fixture.Equal(t, settings[1], settings[0])
	for key, want := range map[string]string{"disk:fstype": "ext4", "disk:read_ahead_kb": "1024", "disk:dio": "1", "disk:driver": "loop"} {
		fixture.Equal(t, settings[0][key], want)
	}
}

func TestDisksAreFoundFromOpenFiles(t *testing.T) {
	need.Program(t, "mkfs.btrfs")
	btrfs, raw, base := lab.SizedDisk(t, "btrfs", 128*lab.MiB), lab.SizedDisk(t, "", 8*lab.MiB), lab.SizedDisk(t, "ext4", 32*lab.MiB)
	merged := lab.Dir(t)
	lab.Run(t, "mkdir", base.Mount+"/lower", base.Mount+"/upper", base.Mount+"/work")
	base.File("lower/data", 2*lab.MiB)
	lab.Run(t, "mount", "-t", "overlay", "-o", fmt.Sprintf("lowerdir=%[1]s/lower,upperdir=%[1]s/upper,workdir=%[1]s/work", base.Mount), "overlay", merged)
	t.Cleanup(func() { lab.Run(t, "umount", "--lazy", merged) })

	for path, want := range map[string][2]string{
		btrfs.File("data", 2*lab.MiB): {btrfs.Name, "btrfs"},
		raw.Device:                    {raw.Name, ""},
		merged + "/data":              {base.Name, "overlay"},
	} {
		run := record(t, false, "sh", "-c", `exec 3<"$0"; exec sleep 0.15`, path)
		ofDisk := fixture.Settings(run.Settings, "disk")
		fixture.Equal(t, [2]string{fixture.Roles(run.Devices)["disk"], ofDisk["fstype"]}, want)
		if strings.Contains(ofDisk["mount_options"], "/") {
			t.Errorf("mount options hold a path: %s", ofDisk["mount_options"])
		}
	}
}

func TestACommandWithoutDataHasNoDisk(t *testing.T) {
	run := record(t, true, "dd", "if=/dev/zero", "of=/dev/null", "bs=64", "count=20000")
	fixture.Equal(t, run.Devices, nil)
	if total(t, run, recording.ContextSwitches) == 0 || total(t, run, recording.Faults) == 0 {
		t.Error("starting a program made no switch or no fault")
	}
}

func TestAStoppedFUSEDaemonHoldsNothingUp(t *testing.T) {
	need.Root(t)
	need.Program(t, "bindfs")
	source, mount := lab.Dir(t), lab.Dir(t)
	lab.WriteFile(t, source+"/data", 4096)
	daemon := lab.Neighbour(t, "bindfs", "bindfs", "-f", "-o", "attr_timeout=0,entry_timeout=0", source, mount)
	t.Cleanup(func() { lab.Run(t, "umount", "--lazy", mount) })
	file, err := os.Open(mount + "/data")
	for tries := 0; err != nil && tries < 500; tries++ {
		time.Sleep(10 * time.Millisecond)
		file, err = os.Open(mount + "/data")
	}
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	resume := func() { _ = unix.Kill(daemon, unix.SIGCONT) }
	defer resume()
	if err := unix.Kill(daemon, unix.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	rescue := time.AfterFunc(10*time.Second, resume)

	builder := recording.NewBuilder(recording.Info{})
	s := New(builder)
	defer s.Close()
	s.Hint([]string{"cp", mount + "/data", "copy"}, mount)
	s.Observe([]int{os.Getpid()})
	s.Describe()
	if !rescue.Stop() {
		t.Error("the sampler waited for the daemon")
	}
	if files := fixture.Settings(builder.Run.Settings, "files"); !strings.HasPrefix(files["fstype"], "fuse") || files["read_ahead_kb"] == "" {
		t.Errorf("settings of the mount: %v", files)
	}
}

func TestACPUQuotaOnAnAncestorIsFoundAfterAMove(t *testing.T) {
	parent := lab.Cgroup(t, "cpu").LimitCPU(0.2)
	run := record(t, false, parent.Child().Inside("sh", "-c", `i=0; while [ $i -lt 60000 ]; do i=$((i+1)); done`)...)
	if !slices.ContainsFunc(run.Limits, func(l recording.Limit) bool { return l.Group == parent.Path && l.Amount == 0.2 }) {
		t.Errorf("limits: %+v", run.Limits)
	}
	if throttled := time.Duration(total(t, run, "cgroup.throttled_time "+parent.Path)); throttled < 10*time.Millisecond {
		t.Errorf("throttled for %v", throttled)
	}
}

func TestAThrottleIsCountedAndNamedWithoutItsDevice(t *testing.T) {
	disk := lab.SizedDisk(t, "", 8*lab.MiB)
	group := lab.Cgroup(t, "io").LimitIO(disk.Number, "rbps", 16*lab.MiB)
	run := record(t, true, group.Inside("dd", "if="+disk.Device, "of=/dev/null", "bs=64k", "count=64", "iflag=direct")...)
	name := map[bool]string{false: "blkio.throttle.read_bps_device", true: "io.max rbps"}[group.V2]
	fixture.Equal(t, fixture.Settings(run.Settings, "cgroup")[name], "16777216")
	fixture.Equal(t, total(t, run, "cgroup.read_bytes "+group.Path+"@"+disk.Name), 4*lab.MiB)
}

func TestAnOrdinaryUserSeesTheSame(t *testing.T) {
	disk := lab.SizedDisk(t, "ext4", 32*lab.MiB)
	path := disk.File("data", 2*lab.MiB)
	group := lab.Cgroup(t, "io").LimitIO(disk.Number, "rbps", 16*lab.MiB)
	const nobody = 65534
	for _, err := range []error{os.Chmod(path, 0o644), os.Chown(group.Path+"/cgroup.procs", nobody, nobody)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	argv := group.Inside("dd", "if="+path, "of=/dev/null", "iflag=direct", "bs=64k")
	if group.V2 { // where only the owner of a common ancestor may move a process
		argv = argv[len(argv)-5:]
	}
	asRoot := record(t, true, argv...)
	t.Run("nobody", func(t *testing.T) {
		runtime.LockOSThread() // for good, so that the thread ends with the test
		if _, _, errno := unix.RawSyscall(unix.SYS_SETRESUID, nobody, nobody, nobody); errno != 0 {
			t.Fatal(errno)
		}
		run := record(t, true, argv...)
		fixture.Equal(t, run.Devices, asRoot.Devices)
		fixture.Equal(t, run.Limits, asRoot.Limits)
		for _, scope := range []string{"", "process", "cgroup", "disk"} {
			fixture.Equal(t, fixture.Settings(run.Settings, scope), fixture.Settings(asRoot.Settings, scope))
		}
	})
}

func TestAMemoryLimitCountsHitsAndRefaults(t *testing.T) {
	path := lab.SizedDisk(t, "ext4", 64*lab.MiB).File("data", 24*lab.MiB)
	group := lab.Cgroup(t, "memory").LimitMemory(16 * lab.MiB)
	run := record(t, true, group.Inside("sh", "-c", `cat "$0" "$0" "$0" | cksum`, path)...)
	for _, series := range []string{recording.GroupMemoryHits, recording.GroupRefaultBytes} {
		if total(t, run, series+" "+group.Path) == 0 {
			t.Errorf("no %s", series)
		}
	}
}

func TestSchedulingIsThatOfTheProgramBehindItsWrappers(t *testing.T) {
	for _, program := range []string{"taskset", "chrt", "ionice"} {
		need.Program(t, program)
	}
	wrappers := strings.Fields("taskset -c 0 nice -n 40 chrt --batch 0 ionice -c 2 -n 6")
	short := fixture.Settings(record(t, true, append(wrappers, "true")...).Settings, "process")
	long := fixture.Settings(record(t, true, append(wrappers, "sleep", "0.2")...).Settings, "process")
	for name, want := range map[string]string{"nice": "19", "sched_policy": "SCHED_BATCH", "cpus_allowed_list": "0"} {
		fixture.Equal(t, [2]string{short[name], long[name]}, [2]string{want, want})
	}
	fixture.Equal(t, long["ioprio"], "best-effort 6")
	fixture.Equal(t, short["timerslack_ns"], long["timerslack_ns"])
	if priority, recorded := short["ioprio"]; recorded {
		fixture.Equal(t, priority, "best-effort 6")
	}
}

func BenchmarkCut(b *testing.B) {
	builder := recording.NewBuilder(recording.Info{})
	s := New(builder)
	defer s.Close()
	s.Start()
	slice := recording.Slice{Times: []recording.Time{{Thread: builder.Thread(recording.Thread{PID: os.Getpid()})}}}
	s.Hint([]string{"du", "/var"}, "/")
	// The clock runs as in the daemon, so that the periodic looks and descriptions are included.
	s.now = func() time.Duration { return slice.End }
	b.ReportAllocs()
	for b.Loop() {
		slice.End += time.Second
		slice.Counts = slice.Counts[:0]
		s.Count(&slice)
		s.Follow(&slice)
		if slice.End%(5*time.Second) == 0 {
			s.Describe()
		}
	}
}
