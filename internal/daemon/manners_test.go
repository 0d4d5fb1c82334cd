//go:build linux

package daemon_test

import (
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"lull/internal/daemon/api"
	"lull/recording"
	"lull/test/daemontest"
	"lull/test/lab"
	"lull/test/lab/need"
)

func TestReadinessWatchdogReloadAndStop(t *testing.T) {
	t.Parallel()
	d := daemontest.New(t, daemontest.Quick+"targets: [{name: old, process: none}]")
	manager, err := net.ListenPacket("unixgram", d.Dir+"/notify")
	must(t, err)
	defer manager.Close()
	must(t, manager.SetReadDeadline(time.Now().Add(2*time.Minute)))
	told := func(state string) {
		t.Helper()
		for message := make([]byte, 100); !strings.HasPrefix(string(message), state); {
			_, _, err := manager.ReadFrom(message)
			must(t, err)
		}
	}
	d.Wrapper = []string{"env", "NOTIFY_SOCKET=" + d.Dir + "/notify", "WATCHDOG_USEC=6000000"}
	d.Start()
	told("READY=1")
	told("WATCHDOG=1")
	if job := d.Finish("env"); strings.Contains(job.Output, "NOTIFY_SOCKET") {
		t.Errorf("a job has the daemon's environment: %s", job.Output)
	}

	d.Configure(daemontest.Quick + "targets:\n  - name: new\n")
	d.Signal(syscall.SIGHUP)
	d.AwaitLog("lull.yaml:4: a target needs exactly one")
	told("RELOADING=1")
	told("READY=1")
	wantText(t, read(t, d, "/metrics"), `target="old"`)

	// Another step makes the recorder start again, and a window spans the seam.
	awaitSteps(d, 1)
	d.Configure("watch: {tier: proc, step: 500ms}\ntargets: [{name: new, process: none}]")
	must(t, os.Remove(d.State+"/token"))
	d.Signal(syscall.SIGHUP)
	d.Await("the new target", func() bool { return target(d, "new").State == api.Absent })
	d.Lull("save", "-o", "seam.lull")
	rec, err := recording.ReadFile(d.Dir + "/seam.lull")
	must(t, err)
	if run := rec.Runs[0]; run.End() < time.Second || run.Start() != 0 {
		t.Errorf("the window is from %v to %v", run.Start(), run.End())
	}
	refused(t, d, "nothing was recorded from", "save", "--from", "2h", "--to", "1h")
	refused(t, d, `no target "old"`, "save", "--target", "old")
	if response, _ := ask(t, "GET", d.URL+"/metrics", "", "Authorization", "Bearer "+d.Token); response.StatusCode != http.StatusUnauthorized {
		t.Errorf("the old token gave %s", response.Status)
	}

	if status := d.Stop(syscall.SIGTERM); status != 0 {
		t.Errorf("status %d", status)
	}
	told("STOPPING=1")
	refused(t, d, "is it running", "status")
	for line := range strings.Lines(d.Log()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("the log has the line %q", line)
		}
	}
}

func TestTheUnitsCapabilitiesSuffice(t *testing.T) {
	t.Parallel()
	need.Root(t)
	unit, err := os.ReadFile("../../packaging/lull.service")
	must(t, err)
	bounds := "-all"
	for _, line := range regexp.MustCompile(`(?m)^CapabilityBoundingSet=(.*)`).FindAllStringSubmatch(string(unit), -1) {
		bounds += strings.ReplaceAll(strings.ToLower(" "+line[1]), " cap_", ",+")
	}
	d := daemontest.New(t, "watch: {tier: ebpf, step: 1s}\nincidents: {programs: 0}")
	d.Wrapper = []string{"setpriv", "--no-new-privs", "--inh-caps=-all", "--bounding-set=" + bounds}
	must(t, os.Chown(d.Dir, 65534, 0))
	d.State = lab.Dir(t)
	id := d.Start().Lull("submit", "--user", "nobody", "sh", "-c", "dd if=/dev/zero of=/dev/null bs=64 count=200000; touch done; sleep 1000")
	d.Await("the job's work", func() bool { return syscall.Access(d.Dir+"/done", 0) == nil })
	d.Lull("cancel", id)
	job := daemontest.Get[api.Job](d, "jobs", id)
	// The kernel's functions and another user's programs have their names.
	wantText(t, parseProfile(t, read(t, d, api.Prefix+"/recordings/"+job.Recording+"/pprof")).String(), "do_syscall_64", "libc.so")
}

func TestFullDiskLosesNothingThatWasAcknowledged(t *testing.T) {
	t.Parallel()
	need.Root(t)
	d := daemontest.New(t, daemontest.Quick)
	must(t, errors.Join(os.Mkdir(d.State, 0o700), syscall.Mount("tmpfs", d.State, "tmpfs", 0, "size=4m,mode=0700")))
	t.Cleanup(func() { must(t, syscall.Unmount(d.State, 0)) })
	saved := d.Start().Lull("save")
	wantText(t, read(t, d, "/metrics"), "lull_storing 1")
	lab.Run(t, "sh", "-c", `cat /dev/zero >"$0" 2>&-; true`, d.State+"/ballast")
	wantText(t, d.Lull("status"), "state is full")
	must(t, os.Remove(d.State+"/ballast"))
	job := d.Lull("submit", "sh", "-c", "cat /dev/zero >state/ballast; sleep 0.3")
	awaitJob(d, job, api.Failed)
	wantText(t, d.Lull("jobs"), "no space left")

	// What the job's own recording had taken is free again.
	lab.Run(t, "sh", "-c", `cat /dev/zero >>"$0" 2>&-; true`, d.State+"/ballast")
	refused(t, d, "no space left", "save")
	refused(t, d, "no space left", "submit", "true")
	d.Stop(syscall.SIGKILL)
	d.Start()
	wantText(t, read(t, d, "/metrics"), "lull_storing 0", "lull_recording 1")
	wantText(t, read(t, d, "/"), "Nothing can be stored")
	d.Lull("fetch", saved, "-o", "saved.lull")
	rec, err := recording.ReadFile(d.Dir + "/saved.lull")
	if all := daemontest.Get[[]api.Recording](d, "recordings"); err != nil || len(rec.Warnings) > 0 || len(all) != 1 {
		t.Errorf("%v; the recordings are %+v", err, all)
	}
	must(t, os.Remove(d.State+"/ballast"))
	d.Lull("save")
}
