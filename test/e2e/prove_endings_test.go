//go:build linux

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"lull/internal/experiment/prove/live"
	"lull/internal/text/shell"
	"lull/test/lab"
	"lull/test/lab/need"
)

// A heldTrial is a lull prove whose run with the change lasts until it is released.
type heldTrial struct {
	*process
	// done is the file that releases it, and each run with the change adds a line to done.in.
	done string
}

// trialCommand tries a value for a file, with a command that waits while the file has that value.
func trialCommand(t *testing.T, path, value string) (argv []string, done string) {
	done = filepath.Join(t.TempDir(), "done")
	script := `changed() { [ "$(cut -d' ' -f1 $0)" = ` + value + ` ]; }; changed || exit 0; echo >>$1.in
		while changed && [ ! -s $1 ]; do sleep 0.02; done; exit $(cat $1 2>/dev/null)`
	return []string{lab.Binary(t), "prove", "--yes", "--tier", "proc", "--max-pairs", "5", "--set", path + "=" + value, "--", "sh", "-c", script, path, done}, done
}

func quoted(argv []string) (line string) {
	for _, arg := range argv {
		line += " " + shell.Quote(arg)
	}
	return line
}

// midTrial returns once a file has a trial's value.
func midTrial(t *testing.T, path, value string) heldTrial {
	argv, done := trialCommand(t, path, value)
	h := heldTrial{start(t, exec.Command(argv[0], argv[1:]...)), done}
	h.awaitRun(1)
	return h
}

func (h heldTrial) awaitRun(n int) {
	await(h.t, "a run with the change", func() bool { return len(contentOf(h.done+".in")) >= n })
}

func (h heldTrial) release(status int) {
	if err := os.WriteFile(h.done, fmt.Append(nil, status), 0o644); err != nil {
		h.t.Fatal(err)
	}
}

// guardOf returns the id of a lull prove's second process.
func guardOf(p *process) int {
	all, _ := procfs.AllProcs()
	for _, other := range all {
		if stat, err := other.Stat(); err == nil && stat.PPID == p.Process.Pid && stat.Comm == live.GuardCommand {
			return stat.PID
		}
	}
	p.t.Fatal("it has no guard")
	return 0
}

func send(t testing.TB, signal syscall.Signal, pids ...int) {
	t.Helper()
	for _, pid := range pids {
		if err := syscall.Kill(pid, signal); err != nil {
			t.Fatal(err)
		}
	}
}

// killBoth leaves neither process an instant in which to act, as the killing of their cgroup does.
func killBoth(p *process) {
	guard := guardOf(p)
	send(p.t, syscall.SIGSTOP, guard)
	send(p.t, syscall.SIGKILL, guard, -p.Process.Pid)
	p.wait().want(128 + 9)
}

// leftovers returns what lull doctor says of trials.
func leftovers(t *testing.T) (text string) {
	type check struct {
		ID, Text string
		Fixes    []string
	}
	for _, c := range decodeOutput[struct{ Checks []check }](lull(t, "doctor", "--json").want(0)).Checks {
		if c.ID == "prove" {
			text += c.Text + " " + strings.Join(c.Fixes, "; ") + "\n"
		}
	}
	return text
}

func readahead(t *testing.T) (path string, back func() bool) {
	disk := lab.SizedDisk(t, "", lab.MiB)
	disk.Set("queue/read_ahead_kb", 256)
	path = "/sys/block/" + disk.Name + "/queue/read_ahead_kb"
	return path, unchanged(t, path)
}

func TestProvePutsTheSettingBackAtAnySignal(t *testing.T) {
	path, back := readahead(t)
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGABRT, syscall.SIGKILL} {
		p := midTrial(t, path, "64")
		// A service manager signals the guard too. SIGABRT ends Lull as a crash does.
		if signal != syscall.SIGKILL {
			send(t, signal, guardOf(p.process))
		}
		send(t, signal, -p.Process.Pid)
		p.wait().want(map[bool]int{false: 128 + int(signal), true: 2}[signal == syscall.SIGABRT])
		await(t, "the old value after "+signal.String(), back)
	}
}

func TestProvePutsTheSettingBackWhenAPartOfItFails(t *testing.T) {
	path, back := readahead(t)
	t.Run("the command", func(t *testing.T) {
		p := midTrial(t, path, "64")
		p.release(3)
		if p.wait().want(2, "failed with status 3"); !back() {
			t.Error("it is left changed")
		}
	})
	t.Run("the guard", func(t *testing.T) {
		p := midTrial(t, path, "64")
		send(t, syscall.SIGKILL, guardOf(p.process))
		p.release(0)
		if r := p.wait().want(0); !back() || !strings.Contains(r.stdout, "Every setting is as it was") {
			t.Errorf("it is at %s:\n%s", contentOf(path), r.stdout)
		}
	})
	t.Run("Ctrl-C", func(t *testing.T) {
		argv, done := trialCommand(t, path, "64")
		screen := onTerminal(t, "exec "+quoted(argv))
		heldTrial{screen.process, done}.awaitRun(1)
		screen.press(ctrlC)
		if screen.wait().want(128 + 2); !back() {
			t.Error("it is left changed")
		}
	})
	t.Run("the reader of its output", func(t *testing.T) {
		argv, done := trialCommand(t, path, "64")
		from, to, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		defer to.Close()
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Stdout, cmd.Stderr = to, to
		p := heldTrial{start(t, cmd), done}
		p.awaitRun(1)
		from.Close()
		p.release(0)
		p.wait().want(128 + int(syscall.SIGPIPE))
		await(t, "the old value", back)
	})
}

func TestProvePutsTheSettingBackWhileItIsStopped(t *testing.T) {
	path, back := readahead(t)
	t.Run("Ctrl-Z", func(t *testing.T) {
		argv, done := trialCommand(t, path, "64")
		screen := onTerminal(t, "set -m; "+quoted(argv)+"; read; fg >/dev/null")
		p := heldTrial{screen.process, done}
		p.awaitRun(1)
		screen.press("\x1a")
		if screen.shows("as it was while prove is stopped"); !back() {
			t.Error("it is left changed")
		}
		p.release(0)
		screen.press("\n")
		screen.wait().want(0)
		if runs := len(contentOf(done + ".in")); runs != 6 {
			t.Errorf("5 pairs and a run that did not count took %d runs with the change", runs)
		}
	})
	t.Run("SIGSTOP, and then SIGKILL", func(t *testing.T) {
		p := midTrial(t, path, "64")
		send(t, syscall.SIGSTOP, p.Process.Pid)
		await(t, "the old value", back)
		send(t, syscall.SIGKILL, p.Process.Pid)
		p.wait()
	})
	t.Run("the guard too", func(t *testing.T) {
		p := midTrial(t, path, "64")
		send(t, syscall.SIGSTOP, guardOf(p.process), p.Process.Pid)
		if said := leftovers(t); !strings.Contains(said, "has not ended") || !strings.Contains(said, "It was 256") {
			t.Errorf("doctor says: %s", said)
		}
		lull(t, "prove", "--undo").want(1, "still running")
		send(t, syscall.SIGTERM, p.Process.Pid)
		send(t, syscall.SIGCONT, p.Process.Pid)
		if p.wait().want(128 + 15); !back() {
			t.Error("it is left changed")
		}
	})
}

func TestTheNextProvePutsBackWhatAKilledOneLeft(t *testing.T) {
	path, back := readahead(t)
	real, _ := filepath.EvalSymlinks(path)
	for _, next := range []struct {
		args   []string
		status int
	}{{[]string{"prove", "--undo"}, 0}, {[]string{"prove", "--tier", "proc", "--set", path + "=32", "--", "true"}, 2}} {
		killBoth(midTrial(t, path, "64").process)
		if said := leftovers(t); back() || !strings.Contains(said, "left "+real+" at 64. It was 256") || !strings.Contains(said, "lull prove --undo") {
			t.Errorf("it is at %s, and doctor says: %s", contentOf(path), said)
		}
		if lull(t, next.args...).want(next.status, "It is back at 256"); !back() || strings.Contains(leftovers(t), real) {
			t.Fatalf("after %q it is at %s", next.args, contentOf(path))
		}
	}
	// What someone has set since is theirs.
	killBoth(midTrial(t, path, "64").process)
	lab.Run(t, "sh", "-c", "echo 16 >"+path)
	if lull(t, "prove", "--undo").want(0); contentOf(path) != "16\n" {
		t.Errorf("someone else's value became %s", contentOf(path))
	}
	lab.Run(t, "sh", "-c", "echo 256 >"+path)
}

func quota(t *testing.T) (group *lab.Group, path, lifted string) {
	if group = lab.Cgroup(t, "cpu").LimitCPU(0.2); group.V2 {
		return group, group.Path + "/cpu.max", "max"
	}
	return group, group.Path + "/cpu.cfs_quota_us", "-1"
}

func TestProveLeavesANewCgroupAlone(t *testing.T) {
	for _, killed := range []bool{false, true} {
		group, path, lifted := quota(t)
		p := midTrial(t, path, lifted)
		if killed {
			killBoth(p.process)
		}
		lab.Run(t, "sh", "-c", "rmdir $0 && mkdir $0", group.Path)
		if killed {
			lull(t, "prove", "--undo").want(0, "nothing to put back")
		} else {
			p.release(0)
			p.wait().want(2, "removed or made anew")
		}
		if !strings.HasPrefix(contentOf(path), lifted) {
			t.Errorf("the new cgroup got the quota %s", contentOf(path))
		}
	}
}

func TestProveYieldsToOthers(t *testing.T) {
	disk := lab.SizedDisk(t, "", lab.MiB)
	p := midTrial(t, "/sys/block/"+disk.Name+"/queue/read_ahead_kb", "64")
	lull(t, "prove", "--yes", "--set", "/sys/block/"+disk.Name+"/bdi/read_ahead_kb=32", "--", "true").want(2, "another lull prove")
	if err := os.WriteFile("/sys/block/"+disk.Name+"/queue/read_ahead_kb", []byte("16"), 0); err != nil {
		t.Fatal(err)
	}
	if p.wait().want(1, "someone else changed", "to 16"); disk.Get("queue/read_ahead_kb") != "16" {
		t.Error("someone else's value was overwritten")
	}
}

func TestNoOtherUserCanBlockProve(t *testing.T) {
	group, path, lifted := quota(t)
	folder, err := os.Open(group.Path)
	if err != nil || unix.Flock(int(folder.Fd()), unix.LOCK_EX) != nil {
		t.Fatal("cannot lock the cgroup's folder: ", err)
	}
	defer folder.Close()
	p := midTrial(t, path, lifted)
	files, _ := filepath.Glob("/run/lull/prove/*")
	for _, file := range files {
		if info, err := os.Stat(file); err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("others may open, and so lock, %s", file)
		}
	}
	if len(files) < 2 {
		t.Errorf("the journal has only %q", files)
	}
	p.release(0)
	p.wait().want(0)
}

func TestProveChangesNothingThatItCannotSave(t *testing.T) {
	need.Program(t, "unshare")
	path, _ := readahead(t)
	argv, done := trialCommand(t, path, "64")
	// The file system has room for the folders and the locks, and for no more.
	full := append([]string{"-m", "sh", "-c", `mount -t tmpfs -o nr_inodes=4 full /run && exec "$@"`, "sh"}, argv...)
	if start(t, exec.Command("unshare", full...)).wait().want(2, "cannot save the old value"); contentOf(done+".in") != "" {
		t.Error("it was changed")
	}
}

// detaching starts a service on CPU 0 that keeps starting children, which leave their parent and their session.
func detaching(t *testing.T) (pid int, group *lab.Group) {
	if contentOf("/sys/devices/system/cpu/online") == "0\n" {
		t.Skip("needs two CPUs")
	}
	group = lab.Cgroup(t, "cpu")
	script := "while :; do (setsid sleep 600 &); dd if=/dev/zero of=/dev/null bs=1M count=64 2>/dev/null; sleep 0.05; done"
	pid = lab.Neighbour(t, "sh", group.Inside("taskset", "-c", "0", "sh", "-c", script)...)
	await(t, "the service", func() bool { return strings.Contains(group.Get("cgroup.procs"), "\n") })
	return pid, group
}

// touched lists the processes of a group that are off CPU 0, or marked.
func touched(group *lab.Group) (pids []int) {
	for member := range strings.FieldsSeq(group.Get("cgroup.procs")) {
		var cpus unix.CPUSet
		var limit unix.Rlimit
		pid, _ := strconv.Atoi(member)
		if unix.SchedGetaffinity(pid, &cpus) == nil && unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) == nil && (cpus.Count() > 1 || limit.Cur != unix.RLIM_INFINITY) {
			pids = append(pids, pid)
		}
	}
	return pids
}

func TestProvePutsBackTheAffinityOfDetachedChildren(t *testing.T) {
	pid, group := detaching(t)
	for ending, end := range map[string]func(p *process){
		"SIGTERM": func(p *process) { send(t, syscall.SIGTERM, p.Process.Pid); p.wait() },
		"SIGKILL": func(p *process) { send(t, syscall.SIGKILL, p.Process.Pid); p.wait() },
		"the next prove": func(p *process) {
			killBoth(p)
			lull(t, "prove", "--undo").want(0, "the CPU affinity of process", "It is back at 0")
		},
	} {
		p := start(t, lullCommand(t, "prove", "--yes", "--tier", "proc", "--pid", fmt.Sprint(pid), "--set", "cpus_allowed_list=0,1"))
		await(t, "children on the trial's CPUs", func() bool { return len(touched(group)) > 5 })
		// One that was started elsewhere is not the service's, though it has the same cgroup and CPUs.
		stranger := lab.Neighbour(t, "sh", group.Inside("taskset", "-c", "0,1", "sleep", "600")...)
		await(t, "the stranger", func() bool { return contentOf(fmt.Sprintf("/proc/%d/comm", stranger)) == "sleep\n" })
		end(p)
		await(t, "the old affinity after "+ending, func() bool { return fmt.Sprint(touched(group)) == fmt.Sprint([]int{stranger}) })
		send(t, syscall.SIGKILL, stranger)
		await(t, "the stranger's end", func() bool { return touched(group) == nil })
	}
}

func TestProveLeavesNoServicePinnedToItsCpuset(t *testing.T) {
	online := strings.TrimSpace(contentOf("/sys/devices/system/cpu/online"))
	if online == "0" {
		t.Skip("needs two CPUs")
	}
	group := lab.Cgroup(t, "cpuset").Set("cpuset.mems", 0).Set("cpuset.cpus", 0)
	pid := lab.Neighbour(t, "sh", group.Inside("sh", "-c", "while :; do dd if=/dev/zero of=/dev/null bs=1M count=64 2>/dev/null; sleep 0.02; done")...)
	await(t, "the service", func() bool { return group.Get("cgroup.procs") != "" })
	try := func(cpus string) []string {
		return []string{"prove", "--yes", "--tier", "proc", "--pid", fmt.Sprint(pid), "--set", "cpus_allowed_list=" + cpus}
	}
	allowed := func(cpus string) bool {
		return strings.Contains(contentOf(fmt.Sprintf("/proc/%d/status", pid)), "Cpus_allowed_list:\t"+cpus+"\n")
	}
	lull(t, try(online)...).want(2, "the cpuset "+group.Path+" holds it to CPUs 0")

	if group.Set("cpuset.cpus", online); !allowed(online) {
		t.Fatal("it no longer follows its cpuset")
	}
	p := start(t, lullCommand(t, try("0")...))
	await(t, "the trial", func() bool { return allowed("0") })
	send(t, syscall.SIGTERM, p.Process.Pid)
	p.wait()
	for _, cpus := range []string{online, "1", online} {
		if group.Set("cpuset.cpus", cpus); !allowed(cpus) {
			t.Errorf("after a trial, it does not follow its cpuset to %s", cpus)
		}
	}
}

// The sessions of an SSH server are such children.
func TestProveLeavesAloneOlderChildrenOutsideTheCgroup(t *testing.T) {
	_, group := detaching(t)
	outside := lab.Cgroup(t, "cpu")
	child := quoted(outside.Inside("taskset", "-c", "0,1", "sleep", "600"))
	lab.Neighbour(t, "sh", group.Inside("taskset", "-c", "0", "sh", "-c", child+" & wait")...)
	await(t, "the child", func() bool { return touched(outside) != nil })
	p := start(t, lullCommand(t, "prove", "--yes", "--tier", "proc", "--cgroup", group.Path, "--set", "cpus_allowed_list=0,1"))
	await(t, "the trial", func() bool { return touched(group) != nil })
	send(t, syscall.SIGTERM, p.Process.Pid)
	if p.wait().want(128 + 15); touched(group) != nil || touched(outside) == nil {
		t.Errorf("off CPU 0 are %v of the cgroup, and %v outside it", touched(group), touched(outside))
	}
}
