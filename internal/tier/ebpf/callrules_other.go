//go:build linux && !amd64 && !arm64

package ebpf

var ownCallGroups []callGroup
