//go:build linux && long

package services

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"lull/internal/daemon/api"
	"lull/test/lab"
	"lull/test/lab/guest"
)

// packages builds this tree as two versions, so that one can replace the other.
func packages(t *testing.T) (folder string) {
	root, _ := filepath.Abs("../..")
	folder = t.TempDir()
	lab.Run(t, "make", "-C", root, "bin/share")
	if err := os.Symlink(root+"/packaging", folder+"/packaging"); err != nil {
		t.Fatal(err)
	}
	for _, version := range []string{"1", "2"} {
		cmd := exec.Command("packaging/package.sh", lab.Binary(t), root+"/bin/share", runtime.GOARCH, version)
		cmd.Dir = folder
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
	}
	return folder + "/dist"
}

const (
	// The fixture's state is older than the default retention, and an emulated CPU's speed varies severalfold.
	// The hold is long since the kernel counts throttled time only once that ends, which here can take seconds.
	configuration = "retention: {age: 36500d}\nwatch: {step: 2s}\nincidents: {drop: 0.8, hold: 20s, programs: 0}\n"
	copier        = "[Service]\nUser=nobody\nExecStart=/bin/dd if=/dev/zero of=/dev/null bs=64k\n"
	daemonPID     = "systemctl show -P MainPID lull"
	// By its name alone, the shell would run busybox's own.
	dpkg = "/usr/bin/dpkg "
)

func TestLongPackageUnderSystemd(t *testing.T) {
	if !underSystemd(t, func(o *guest.Options) {
		dist := packages(t)
		o.Programs = append(o.Programs, "dpkg", "dpkg-deb", "dpkg-split", "dpkg-query", "tar", "start-stop-daemon", "/sbin/ldconfig")
		o.Files["1.deb"], o.Files["2.deb"] = dist+"/lull_1_"+runtime.GOARCH+".deb", dist+"/lull_2_"+runtime.GOARCH+".deb"
		o.Files["released-state"] = "../replay/testdata/format1/state"
	}) {
		return
	}
	// Each step needs those before it.
	for _, step := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"install", install}, {"start", startOnReleasedState}, {"reload", reload}, {"sandbox", sandbox},
		{"incident", incident}, {"attach and top", attachToUnit}, {"upgrade", upgrade}, {"remove", remove},
	} {
		if !t.Run(step.name, step.run) {
			journal, _ := try("journalctl --no-pager -n 30 -u lull; lull daemon targets")
			t.Fatal(journal)
		}
	}
}

func install(t *testing.T) {
	sh(t, `[ "$(cat /proc/1/comm)" = systemd ]; `+dpkg+`-i 1.deb; lull version`)
	sh(t, "systemctl show -p LoadState -p ActiveState -p UnitFileState lull", "LoadState=loaded", "ActiveState=inactive", "UnitFileState=disabled")
}

func wantReleasedState(t *testing.T) {
	for _, kind := range []string{"incidents", "jobs", "recordings"} {
		sh(t, `for file in released-state/`+kind+`/*.json; do lull daemon `+kind+` | grep "$(basename "$file" .json)"; done`)
	}
	sh(t, `for file in released-state/recordings/*.lull; do rm -f old.lull; lull daemon fetch "$(basename "$file" .lull)" -o old.lull; lull report old.lull; done`)
}

func startOnReleasedState(t *testing.T) {
	write(t, "/etc/lull.yaml", configuration)
	write(t, "/etc/default/lull", `LULL_FLAGS="--config /etc/lull.yaml --listen 127.0.0.1:9655"`)
	sh(t, "cp -r released-state /var/lib/lull; lull daemon check /etc/lull.yaml")
	// With no pause between them: systemctl returns only once the daemon is ready.
	status := decode[api.Status](t, sh(t, "systemctl -q enable --now lull; lull daemon status --json"))
	if status.Tier != "ebpf" || status.Problem != "" || status.StoreProblem != "" {
		t.Errorf("the status is %+v", status)
	}
	wantReleasedState(t)
}

func reload(t *testing.T) {
	before := sh(t, daemonPID)
	write(t, "/etc/lull.yaml", "targets: [{name: copier, unti: copier}]")
	sh(t, "lull daemon check /etc/lull.yaml || echo status $?", `/etc/lull.yaml:1: there is no key "unti"`, "status 2")
	sh(t, "systemctl reload lull")
	await(t, "journalctl -u lull | grep 'the old configuration stays'")
	write(t, "/etc/lull.yaml", configuration+"targets: [{name: copier, unit: copier}]")
	sh(t, "lull daemon check /etc/lull.yaml; systemctl reload lull", "is not running")
	await(t, "lull daemon targets | grep 'copier.*absent'")
	if after := sh(t, daemonPID); after != before {
		t.Errorf("the daemon was %s, and is %s", before, after)
	}
}

func sandbox(t *testing.T) {
	// These are the unit's nine capabilities.
	sh(t, "cat /proc/$("+daemonPID+")/status; stat -c 'mode %a' /var/lib/lull", "CapBnd: 000000c4002800e4", "NoNewPrivs: 1", "mode 700")
	sh(t, "lull daemon submit --wait --user nobody -- sh -c 'id -un >/tmp/who'; cat /tmp/who", "nobody")
	// Not even a job of root's may pass over a file's mode.
	sh(t, "mkdir -m 755 /tmp/theirs; chown nobody /tmp/theirs; ! lull daemon submit --wait -- touch /tmp/theirs/file; [ ! -e /tmp/theirs/file ]")
}

func incident(t *testing.T) {
	write(t, "/etc/systemd/system/copier.service", copier)
	sh(t, "systemctl daemon-reload; systemctl start copier")
	await(t, "lull daemon targets | grep 'copier.*\\(learning\\|watching\\)'")
	sh(t, "systemctl restart copier; sleep 30; lull daemon check /etc/lull.yaml", "target copier: 1 process")
	await(t, "lull daemon targets | grep 'copier.*watching'")
	sh(t, "systemctl set-property --runtime copier CPUQuota=5%")
	await(t, "lull daemon incidents | grep copier")
	for _, caught := range decode[[]api.Incident](t, sh(t, "lull daemon incidents --json")) {
		if caught.Target == "copier" && caught.Diff != nil {
			wantRoot(t, caught.Diff.Roots, "ready.quota", "CPUQuota=5% of copier.service")
			return
		}
	}
	t.Error("no incident of the unit has a diff")
}

func attachToUnit(t *testing.T) {
	sh(t, "systemctl set-property --runtime copier CPUQuota=10%")
	report := acrossRestart(t, "--unit copier", "systemctl show -P MainPID copier", "systemctl restart copier")
	wantRoot(t, report.Roots, "ready.quota", "CPUQuota=10% of copier.service")
	sh(t, "lull report restart.lull", "Raise or lift CPUQuota= of copier.service, with systemctl set-property")
	wantRoot(t, topRoots(t, sh(t, "lull top --json --count 3"), "copier.service"), "ready.quota", "CPUQuota=10%")
	sh(t, "systemctl stop copier; lull attach --unit copier || echo status $?", `the unit "copier.service" is not running`, "status 2")
}

func upgrade(t *testing.T) {
	before := sh(t, daemonPID)
	sh(t, dpkg+"-i 2.deb; dpkg-query -W lull; systemctl is-active lull; lull daemon incidents", "lull 2", "copier")
	if after := sh(t, daemonPID); after == before {
		t.Error("the old daemon still runs")
	}
	sh(t, "systemctl show -p NRestarts lull", "NRestarts=0")
	wantReleasedState(t)
}

func remove(t *testing.T) {
	pid := sh(t, daemonPID)
	sh(t, dpkg+"-r lull; [ ! -e /proc/"+pid+" -a ! -e /usr/bin/lull -a ! -L /etc/systemd/system/multi-user.target.wants/lull.service ]")
	sh(t, "systemctl show -p LoadState -p ActiveState lull", "LoadState=not-found", "ActiveState=inactive")
	sh(t, "cd released-state; for file in recordings/*.lull; do cmp $file /var/lib/lull/$file; done")
}
