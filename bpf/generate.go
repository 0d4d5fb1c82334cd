// Package bpf holds the C source of the ebpf tier. The object and its Go types
// are generated into that tier's package, where they are no part of the API.
package bpf

//go:generate go run github.com/cilium/ebpf/cmd/bpf2go -cc clang-14 -strip llvm-strip-14 -target bpfel -tags linux -go-package ebpf -output-dir ../internal/tier/ebpf -type birth -type cycle -type counters -type cpu_totals -type stack_header -type cycle_event -type event_kind -type peer_kind -type wait_flag -type loss kernel src/lull.c -- -Wall -Werror -mcpu=v2
