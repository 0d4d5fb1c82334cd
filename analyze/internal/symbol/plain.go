// Package symbol tells which names of functions mean the same in different builds and kernels.
package symbol

import (
	"slices"
	"strings"
)

// compilerSuffixes follow a dot in the name of a copy or a part of a function.
var compilerSuffixes = []string{"isra", "constprop", "cold", "llvm", "part", "lto_priv", "localalias", "cfi", "cfi_jt"}

// systemCallPrefixes are the wrappers of a system call, without leading underscores.
var systemCallPrefixes = []string{
	"x64_sys_", "arm64_sys_", "ia32_sys_", "riscv_sys_", "s390x_sys_", "do_sys_", "se_sys_", "ksys_", "SyS_", "SYSC_",
	"ia32_compat_sys_", "arm64_compat_sys_", "do_compat_sys_", "compat_sys_",
}

// Plain removes what differs between builds and architectures, and the
// leading underscores that tell a function from its own inner half.
func Plain(function string) string {
	name, _, _ := strings.Cut(function, "+0x")
	name = name[strings.LastIndexByte(name, '`')+1:] // DTrace writes module`function
	name = strings.TrimSuffix(name, "_[k]")
	name = strings.TrimPrefix(strings.TrimPrefix(name, "__pfx_"), "__pi_")
	name = strings.TrimLeft(name, "_.")
	name = strings.TrimSuffix(Original(name), "_noprof")
	for _, prefix := range systemCallPrefixes {
		if call, ok := strings.CutPrefix(name, prefix); ok {
			return "sys_" + call
		}
	}
	return name
}

// Original returns the function of which a compiler made this copy or part.
func Original(name string) string {
	if base, suffixes, dotted := strings.Cut(name, "."); dotted {
		first, _, _ := strings.Cut(suffixes, ".")
		if slices.Contains(compilerSuffixes, first) || strings.Trim(first, "0123456789") == "" {
			return base
		}
	}
	return name
}
