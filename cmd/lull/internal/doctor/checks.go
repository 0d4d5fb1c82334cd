package doctor

import "strings"

func checks(m Machine) []Check {
	return []Check{kernelSymbols(m), pidNamespace(m), cgroupVersion(m), pressure(m), irqTime(m)}
}

func kernelSymbols(m Machine) Check {
	const id, loss = "kernel-symbols", ", so the ebpf and perf tiers cannot split kernel time among causes."
	switch {
	case m.symbolAddress == "":
		return Check{id, StatusLimited, "/proc/kallsyms is absent or masked" + loss, nil}
	case strings.Trim(m.symbolAddress, "0") != "":
		return Check{id, StatusOK, "Kernel functions can be named.", nil}
	}
	why := "by kernel.kptr_restrict=" + m.kptrRestrict
	if m.kptrRestrict == "0" {
		why = "from users who may not profile the kernel"
	}
	check := Check{id, StatusLimited, "Addresses are hidden " + why + loss, nil}
	if m.kptrRestrict == "2" && m.can(capSyslog) {
		check.Fixes = []string{sysctl("kptr_restrict", 1)}
		return check
	}
	if m.kptrRestrict != "2" && m.sudoHelps() {
		check.Fixes = []string{m.sudo()}
	}
	// Without CAP_SYSLOG, the kernel shows addresses only to those who may profile it.
	var settings []string
	if m.kptrRestrict != "0" {
		settings = append(settings, sysctl("kptr_restrict", 0))
	}
	if m.paranoidAtLeast(2) {
		settings = append(settings, sysctl("perf_event_paranoid", 1))
	}
	if len(settings) > 0 {
		check.Fixes = append(check.Fixes, strings.Join(settings, " && "))
	}
	return check
}

func pidNamespace(m Machine) Check {
	const id, initial = "pid-namespace", "pid:[4026531836]" // the kernel's PROC_PID_INIT_INO
	switch m.pidNamespace {
	case "":
		return Check{id, StatusUnknown, "/proc/self/ns/pid cannot be read.", nil}
	case initial:
		return Check{id, StatusOK, "This is the machine's own PID namespace.", nil}
	}
	return Check{id, StatusLimited, "Lull is inside a PID namespace, so /proc hides the processes outside it, neighbours included.", nil}
}

func cgroupVersion(m Machine) Check {
	const id = "cgroup"
	switch {
	case len(m.cgroupV1) > 0:
		return Check{id, StatusOK, "Version 1, for " + strings.Join(m.cgroupV1, ", ") + ".", nil}
	case m.cgroupV2:
		return Check{id, StatusOK, "Version 2.", nil}
	}
	return Check{id, StatusUnknown, "No cgroup is in sight, so no limit can be named.", nil}
}

func pressure(m Machine) Check {
	const id, lack = "pressure", "Stall times are missing. "
	switch {
	case m.pressure:
		return Check{id, StatusOK, "Stall times are in /proc/pressure.", nil}
	case m.builtWithout("PSI"):
		return Check{id, StatusLimited, lack + "They need a kernel with CONFIG_PSI=y.", nil}
	}
	return Check{id, StatusLimited, lack + "They need CONFIG_PSI=y, and on some kernels a boot with psi=1.", nil}
}

func irqTime(m Machine) Check {
	const id = "irq-time"
	switch {
	case m.irqPressure || m.config["IRQ_TIME_ACCOUNTING"] == "y":
		return Check{id, StatusOK, "The kernel has IRQ_TIME_ACCOUNTING.", nil}
	case m.config == nil:
		return Check{id, StatusUnknown, "The kernel's configuration is not to be found, so it may lack IRQ_TIME_ACCOUNTING.", nil}
	}
	return Check{id, StatusLimited, "The kernel lacks IRQ_TIME_ACCOUNTING, so /proc/stat alone cannot rule out interrupt load.", nil}
}
