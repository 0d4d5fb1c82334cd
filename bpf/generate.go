//go:build linux

package bpf

//go:generate go run github.com/cilium/ebpf/cmd/bpf2go -cc clang-14 -strip llvm-strip-14 -target bpfel -tags linux -type birth -type cycle -type counters -type cpu_totals -type stack_header -type cycle_event -type event_kind -type peer_kind -type wait_flag -type loss -type call -type request_flag -type socket_end -type thread_poll -type registers -type connection_role -type object_event -type form Kernel lull.c -- -Wall -Werror -mcpu=v2
//go:generate go run github.com/cilium/ebpf/cmd/bpf2go -cc clang-14 -strip llvm-strip-14 -target bpfel -tags linux -type layout_step extents extents.c -- -Wall -Werror -mcpu=v2
