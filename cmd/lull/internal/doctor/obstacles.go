package doctor

import (
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"syscall"

	"lull/internal/text/shell"
)

func ebpfObstacles(m Machine, failure error) []Obstacle {
	if failure == nil {
		return nil
	}
	var found []Obstacle
	if m.olderThan(5, 10) {
		found = append(found, Obstacle{ID: "kernel-too-old", Text: "This tier needs Linux 5.10 or later."})
	}
	switch {
	case m.builtWithout("BPF_SYSCALL") || m.builtWithout("BPF_EVENTS"):
		found = append(found, rebuild("no-bpf", "The kernel has no BPF tracing", "BPF_SYSCALL", "BPF_EVENTS"))
	case !m.sysfs:
		found = append(found, Obstacle{"no-sysfs", "The kernel's BTF is out of sight, since /sys is not mounted.",
			[]string{"sudo mount -t sysfs sysfs /sys"}})
	case !m.btf:
		found = append(found, rebuild("no-btf", "The kernel offers no /sys/kernel/btf/vmlinux", "DEBUG_INFO_BTF"))
	}
	if m.lockdown == "confidentiality" {
		found = append(found, lockdown)
	}
	if privileged := m.can(capSysAdmin) || m.can(capBPF) && m.can(capPerfmon); !privileged {
		found = append(found, m.privilege("This process lacks CAP_BPF or CAP_PERFMON."))
	} else if m.perfForAdminsOnly() {
		found = append(found, m.paranoia("sampling needs CAP_SYS_ADMIN", 2))
	}
	return orFilter(m, failure, found)
}

func perfObstacles(m Machine, failure error) []Obstacle {
	var found []Obstacle
	if failure != nil && m.builtWithout("PERF_EVENTS") {
		return []Obstacle{rebuild("no-perf-events", "The kernel has no perf events", "PERF_EVENTS")}
	}
	if m.lockdown == "confidentiality" {
		found = append(found, lockdown)
	}
	switch privileged := m.can(capSysAdmin) || m.can(capPerfmon); {
	case failure != nil && m.perfForAdminsOnly():
		found = append(found, m.paranoia("perf events need CAP_SYS_ADMIN", 1))
	case !privileged && m.paranoidAtLeast(2):
		limit := m.paranoia("this user cannot sample kernel stacks", 1)
		if failure != nil && m.seccomp && refused(failure) {
			return append(found, limit, seccomp) // this level alone would not refuse every event
		}
		found = append(found, limit)
	}
	return orFilter(m, failure, found)
}

var (
	lockdown = Obstacle{ID: "lockdown", Text: "The kernel is locked down for confidentiality, which hides its stacks even from root. " +
		"Only a boot with lockdown=integrity lifts that."}
	seccomp = Obstacle{ID: "seccomp", Text: "A seccomp filter is on, and may be what refuses the call. Allow bpf and perf_event_open in it: " +
		"docker run --cap-add BPF --cap-add PERFMON, or SystemCallFilter=bpf perf_event_open in a systemd unit."}
	securityModule = Obstacle{ID: "unknown", Text: "The kernel refused, although privileges and settings seem to suffice. " +
		"A security module may be the cause, and would say so in the kernel's or the audit log."}
)

// orFilter turns to what cannot be inspected, once nothing else explains a refusal.
func orFilter(m Machine, failure error, found []Obstacle) []Obstacle {
	switch {
	case len(found) > 0 || !refused(failure):
		return found
	case m.seccomp:
		return []Obstacle{seccomp}
	case errors.Is(failure, syscall.EPERM): // EACCES may be the verifier's
		return []Obstacle{securityModule}
	}
	return nil
}

func refused(failure error) bool {
	return errors.Is(failure, fs.ErrPermission) || errors.Is(failure, syscall.ENOSYS)
}

func rebuild(id, lack string, options ...string) Obstacle {
	return Obstacle{ID: id, Text: fmt.Sprintf("%s. Boot one that was built with CONFIG_%s=y.", lack, strings.Join(options, "=y and CONFIG_"))}
}

func (m Machine) mountProc() Obstacle {
	return Obstacle{"foreign-proc", "Lull needs a /proc that lists the processes of its own PID namespace.",
		[]string{"sudo unshare --mount-proc " + shell.Quote(m.Program) + " run -- COMMAND"}}
}

func (m Machine) paranoidAtLeast(level int) bool {
	have, err := strconv.Atoi(m.paranoid)
	return err == nil && have >= level
}

// Levels above 2 come from distributions' patches, which do not honour CAP_PERFMON.
func (m Machine) perfForAdminsOnly() bool { return m.paranoidAtLeast(3) && !m.can(capSysAdmin) }

func (m Machine) paranoia(effect string, level int) Obstacle {
	obstacle := Obstacle{ID: "perf-event-paranoid", Text: fmt.Sprintf("kernel.perf_event_paranoid is %s, so %s.", m.paranoid, effect)}
	if m.sudoHelps() {
		obstacle.Fixes = []string{m.sudo()}
	}
	obstacle.Fixes = append(obstacle.Fixes, sysctl("perf_event_paranoid", level))
	return obstacle
}

func (m Machine) privilege(lack string) Obstacle {
	switch {
	case m.userNamespace:
		return Obstacle{ID: "user-namespace", Text: "Capabilities inside a user namespace do not allow tracing. Run Lull as root outside it."}
	case m.root:
		return Obstacle{ID: "privilege", Text: lack + " It is root already, so its container or service must grant them: " +
			"docker run --cap-add BPF --cap-add PERFMON --cap-add SYSLOG, or CapabilityBoundingSet= in a systemd unit."}
	case m.noNewPrivileges:
		return Obstacle{ID: "privilege", Text: lack + " It has no_new_privs set, so neither sudo nor setcap can help: start Lull from outside this sandbox."}
	}
	grant := "sudo setcap " + tracingCapabilities + "=ep " + shell.Quote(m.Program)
	if m.paranoidAtLeast(3) {
		grant += " && " + sysctl("perf_event_paranoid", 2)
	}
	return Obstacle{"privilege", lack, []string{m.sudo(), grant}}
}

// tracingCapabilities let an ordinary user record with the ebpf tier and name kernel functions.
const tracingCapabilities = "cap_bpf,cap_perfmon,cap_syslog"

func (m Machine) sudoHelps() bool { return !m.root && !m.userNamespace && !m.noNewPrivileges }

// The path is spelled out, since sudo has a PATH of its own.
func (m Machine) sudo() string { return "sudo " + shell.Quote(m.Program) + " run -- COMMAND" }

func sysctl(name string, value int) string {
	return fmt.Sprintf("sudo sysctl kernel.%s=%d", name, value)
}
