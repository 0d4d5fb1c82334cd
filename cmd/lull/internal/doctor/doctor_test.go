package doctor

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"lull/recording"
)

type files = map[string]string

const (
	absent   = "\x00"
	status   = "proc/self/status"
	paranoid = "proc/sys/kernel/perf_event_paranoid"
	kptr     = "proc/sys/kernel/kptr_restrict"
	config   = "boot/config-6.1.0-9-amd64"

	user       = "Uid:\t1000\t1000\t1000\t1000\nCapEff:\t0000000000000000\n"
	setcapUser = "Uid:\t1000\t1000\t1000\t1000\nCapEff:\t000000c400000000\n"
	dockerRoot = "Uid:\t0\t0\t0\t0\nCapEff:\t00000000a80425fb\nSeccomp:\t2\n"
	fullRoot   = "Uid:\t0\t0\t0\t0\nCapEff:\t000001ffffffffff\n"

	hiddenSymbols = "0000000000000000 T _stext\n"
	sudo          = "sudo /opt/lull run -- COMMAND"
	setcap        = "sudo setcap cap_bpf,cap_perfmon,cap_syslog=ep /opt/lull"
)

// machine is root on a kernel that has everything, but for the changes.
func machine(changes files) Machine {
	all := files{
		status: fullRoot, paranoid: "2\n", kptr: "0\n",
		config:                         "CONFIG_BPF_SYSCALL=y\nCONFIG_BPF_EVENTS=y\nCONFIG_PERF_EVENTS=y\nCONFIG_PSI=y\nCONFIG_IRQ_TIME_ACCOUNTING=y\n",
		"proc/sys/kernel/osrelease":    "6.1.0-9-amd64\n",
		"proc/self/uid_map":            "         0          0 4294967295\n",
		"proc/self/ns/pid":             "pid:[4026531836]",
		"proc/self/cgroup":             "0::/user.slice\n",
		"proc/kallsyms":                "0000000000000000 A fixed_percpu_data\nffffffff81000000 T _stext\n",
		"proc/pressure/io":             "some avg10=0.00\n",
		"sys/kernel/btf/vmlinux":       "",
		"sys/kernel/security/lockdown": "none [integrity] confidentiality\n",
	}
	maps.Copy(all, changes)
	root := fstest.MapFS{}
	for name, content := range all {
		if content != absent {
			root[name] = &fstest.MapFile{Data: []byte(content)}
		}
	}
	if link := root["proc/self/ns/pid"]; link != nil {
		link.Mode = fs.ModeSymlink
	}
	return ReadMachine(root, "/opt/lull")
}

func failing(failure error, broken ...recording.Tier) func(recording.Tier) error {
	return func(tier recording.Tier) error {
		for _, name := range broken {
			if tier == name && failure != nil {
				return fmt.Errorf("opening: %w", failure)
			}
		}
		return nil
	}
}

func TestObstacles(t *testing.T) {
	const ebpf, perf = 0, 1
	locked := files{"sys/kernel/security/lockdown": "none integrity [confidentiality]\n"}
	for name, test := range map[string]struct {
		changes files
		tier    int
		failure error
		// want lists each obstacle's id and then its fixes.
		want []string
	}{
		"root":                        {nil, perf, nil, nil},
		"works against all the signs": {files{status: user, "sys/kernel/btf/vmlinux": absent}, ebpf, nil, nil},
		"user":                        {files{status: user}, ebpf, syscall.EPERM, []string{"privilege", sudo, setcap}},
		"user on Debian": {files{status: user, paranoid: "3"}, ebpf, syscall.EPERM,
			[]string{"privilege", sudo, setcap + " && sudo sysctl kernel.perf_event_paranoid=2"}},
		"setcap on Debian": {files{status: setcapUser, paranoid: "3"}, ebpf, syscall.EACCES,
			[]string{"perf-event-paranoid", sudo, "sudo sysctl kernel.perf_event_paranoid=2"}},
		"sudo is no help to root":    {files{status: dockerRoot}, ebpf, syscall.EPERM, []string{"privilege"}},
		"nor with no_new_privs":      {files{status: user + "NoNewPrivs:\t1\n"}, ebpf, syscall.EPERM, []string{"privilege"}},
		"rootless container":         {files{"proc/self/uid_map": "0 1000 1\n"}, ebpf, syscall.EPERM, []string{"user-namespace"}},
		"no BTF":                     {files{"sys/kernel/btf/vmlinux": absent}, ebpf, errors.ErrUnsupported, []string{"no-btf"}},
		"no BPF":                     {files{config: "# CONFIG_BPF_SYSCALL is not set\n"}, ebpf, syscall.ENOSYS, []string{"no-bpf"}},
		"5.4 is older than 5.10":     {files{"proc/sys/kernel/osrelease": "5.4.0-generic"}, ebpf, syscall.EINVAL, []string{"kernel-too-old"}},
		"lockdown":                   {locked, ebpf, syscall.EINVAL, []string{"lockdown"}},
		"seccomp":                    {files{status: fullRoot + "Seccomp:\t2\n"}, ebpf, syscall.EPERM, []string{"seccomp"}},
		"seccomp is not to blame":    {files{status: fullRoot + "Seccomp:\t2\n"}, ebpf, syscall.ENOMEM, []string{"unknown"}},
		"refused for no seen reason": {nil, ebpf, syscall.EPERM, []string{"unknown"}},
		"no sysfs": {files{"sys/kernel/btf/vmlinux": absent, "sys/kernel/security/lockdown": absent}, ebpf, fs.ErrNotExist,
			[]string{"no-sysfs", "sudo mount -t sysfs sysfs /sys"}},
		"the machine's /proc in a container": {files{status: fullRoot + "NSpid:\t4321\t1\n"}, perf, errors.ErrUnsupported,
			[]string{"foreign-proc", "sudo unshare --mount-proc /opt/lull run -- COMMAND"}},
		"no kernel stacks": {files{status: user}, perf, syscall.EACCES, []string{"perf-event-paranoid", sudo, "sudo sysctl kernel.perf_event_paranoid=1"}},
		"open to users":    {files{status: user, paranoid: "-1"}, perf, nil, nil},
		"CAP_PERFMON":      {files{status: setcapUser}, perf, nil, nil},
		"closed to users": {files{status: user, paranoid: "4"}, perf, syscall.EACCES,
			[]string{"perf-event-paranoid", sudo, "sudo sysctl kernel.perf_event_paranoid=1"}},
		"perf in Docker": {files{status: dockerRoot}, perf, syscall.EPERM,
			[]string{"perf-event-paranoid", "sudo sysctl kernel.perf_event_paranoid=1", "seccomp"}},
		"no perf events": {files{config: "CONFIG_PSI=y\n"}, perf, syscall.ENOSYS, []string{"no-perf-events"}},
	} {
		t.Run(name, func(t *testing.T) {
			tier := Examine(machine(test.changes), failing(test.failure, tiers[test.tier].name)).Tiers[test.tier]
			var got []string
			for _, obstacle := range tier.Obstacles {
				got = append(append(got, obstacle.ID), obstacle.Fixes...)
			}
			if diff := cmp.Diff(test.want, got); diff != "" || tier.Works != (test.failure == nil) {
				t.Errorf("works %v; -want +got:\n%s", tier.Works, diff)
			}
		})
	}
}

func TestChecks(t *testing.T) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	fmt.Fprintln(packer, "# CONFIG_IRQ_TIME_ACCOUNTING is not set")
	packer.Close()
	for name, test := range map[string]struct {
		changes files
		// want lists each check that is not ok, and then its fixes.
		want []string
	}{
		"all is well": {},
		"hidden from root": {files{kptr: "2", "proc/kallsyms": hiddenSymbols},
			[]string{"kernel-symbols limited", "sudo sysctl kernel.kptr_restrict=1"}},
		"hidden from users": {files{status: user, kptr: "1", "proc/kallsyms": hiddenSymbols},
			[]string{"kernel-symbols limited", sudo, "sudo sysctl kernel.kptr_restrict=0 && sudo sysctl kernel.perf_event_paranoid=1"}},
		"masked":                       {files{"proc/kallsyms": ""}, []string{"kernel-symbols limited"}},
		"container":                    {files{"proc/self/ns/pid": "pid:[4026532201]"}, []string{"pid-namespace limited"}},
		"no cgroup":                    {files{"proc/self/cgroup": absent}, []string{"cgroup unknown"}},
		"no pressure":                  {files{"proc/pressure/io": absent}, []string{"pressure limited"}},
		"the running config is truest": {files{"proc/config.gz": packed.String()}, []string{"irq-time limited"}},
		"no config":                    {files{config: absent}, []string{"irq-time unknown"}},
		"irq pressure proves it":       {files{config: absent, "proc/pressure/irq": "full avg10=0.00"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, check := range checks(machine(test.changes)) {
				if check.Status != StatusOK {
					got = append(append(got, check.ID+" "+string(check.Status)), check.Fixes...)
				}
			}
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}

func TestHybridCgroupsAreVersion1(t *testing.T) {
	check := cgroupVersion(machine(files{"proc/self/cgroup": "4:memory:/a\n2:cpu,cpuacct:/\n1:name=systemd:/\n0::/\n"}))
	if check.Text != "Version 1, for cpu, memory." {
		t.Error(check.Text)
	}
}

func TestText(t *testing.T) {
	m := machine(files{status: user})
	m.Program = "/home/a b/it's\x1b[2J"
	text := Examine(m, failing(syscall.EPERM, recording.TierEBPF)).Text()
	for _, want := range []string{"with the perf tier", "opening: operation not permitted", `=ep '/home/a b/it'\''s\x1b[2J'` + "\n"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
	for line := range strings.SplitSeq(text, "\n") {
		if len(line) > pageWidth && !strings.Contains(line, "sudo") {
			t.Errorf("too wide: %q", line)
		}
	}
}

func TestNothingToRead(t *testing.T) {
	report := Examine(ReadMachine(fstest.MapFS{}, "lull"), func(recording.Tier) error { return fs.ErrNotExist })
	if report.Best != "" || !strings.HasPrefix(report.Text(), "Lull cannot record here") {
		t.Error(report.Text())
	}
}
