//go:build linux

// Package access decides who may reach the daemon, and what they may do.
package access

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"sync/atomic"
	"syscall"
)

// longestSocketPath is the size of sun_path, less its zero byte.
const longestSocketPath = 107

// ListenUnix makes a socket with mode 0600. It replaces only a socket that nobody listens on.
func ListenUnix(path string) (net.Listener, error) {
	if len(path) > longestSocketPath {
		return nil, fmt.Errorf("the socket's path %s is over %d bytes: choose a shorter one with --socket", path, longestSocketPath)
	}
	if info, err := os.Lstat(path); err == nil {
		if info.Mode().Type() != fs.ModeSocket {
			return nil, fmt.Errorf("%s exists and is not a socket", path)
		}
		conn, err := net.Dial("unix", path)
		if err == nil {
			conn.Close()
		}
		if !errors.Is(err, syscall.ECONNREFUSED) {
			return nil, fmt.Errorf("the socket %s is in use", path)
		}
		if err := os.Remove(path); err != nil {
			return nil, err
		}
	}
	// The file takes its mode from the descriptor, and so is never open to others.
	config := net.ListenConfig{Control: func(_, _ string, raw syscall.RawConn) (err error) {
		if failure := raw.Control(func(fd uintptr) { err = syscall.Fchmod(int(fd), 0o600) }); failure != nil {
			return failure
		}
		return err
	}}
	return config.Listen(context.Background(), "unix", path)
}

// ListenTCP listens with TLS if there is a certificate, and else on loopback only.
func ListenTCP(address string, certificate *Certificate) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--listen needs an address such as 127.0.0.1:9655: %w", err)
	}
	if certificate == nil && !resolved.IP.IsLoopback() {
		return nil, fmt.Errorf("%s is not a loopback address, so it needs TLS: give --tls-cert and --tls-key", address)
	}
	listener, err := net.ListenTCP("tcp", resolved)
	if err != nil {
		return nil, err
	}
	if certificate == nil {
		return listener, nil
	}
	return tls.NewListener(listener, &tls.Config{
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return certificate.current.Load(), nil },
	}), nil
}

// A Certificate is a pair of PEM files that can be read again while it is in use.
type Certificate struct {
	CertFile, KeyFile string
	current           atomic.Pointer[tls.Certificate]
}

// Load reads the files. After an error the earlier certificate stays in use.
func (c *Certificate) Load() error {
	pair, err := tls.LoadX509KeyPair(c.CertFile, c.KeyFile)
	if err != nil {
		return fmt.Errorf("cannot use the certificate %s with the key %s: %w", c.CertFile, c.KeyFile, err)
	}
	c.current.Store(&pair)
	return nil
}
