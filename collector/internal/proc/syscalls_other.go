//go:build linux && !amd64 && !arm64

package proc

var olderSyscalls map[uint64]string
