#!/bin/sh
# Runs the BPF programs' tests that need only busybox, and then Lull itself, in an emulated arm64 guest. It needs qemu-system-arm.
set -eu
cd "$(dirname "$0")/.."
out=bin/linux-arm64
scripts/guest-kernels.sh 6.1-arm64
GOARCH=arm64 go build -buildvcs=false -o $out/lull ./cmd/lull
GOARCH=arm64 go test -buildvcs=false -c -o $out/ ./collector/internal/ebpf
# With CI set, a test that lacks something fails, where it would skip.
go run ./test/lab/guest/boot -kernel 6.1-arm64 -timeout 15m -disk 64 -add $out/lull -add $out/ebpf.test -- '
	set -e
	uname -m | grep aarch64
	CI=true ebpf.test -test.v -test.run "EveryInstant|Wakers|Adopted|DiskRequests|Objects|Watching"
	for tier in ebpf perf proc; do
		lull run -q --tier $tier -o sleep.lull -- sleep 15
		lull report sleep.lull
		lull report --json sleep.lull | tr -d " \n" | grep -q "\"ledger\":\[{\"cause\":\"idle.sleep\""
	done'
