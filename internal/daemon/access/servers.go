//go:build linux

package access

import (
	"context"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"lull/internal/daemon/api"
)

// The bounds on one listener's clients.
const (
	maxConnections = 128
	maxHeaderBytes = 16 << 10
	maxBodyBytes   = 64 << 10
	headerTimeout  = 5 * time.Second
	readTimeout    = 10 * time.Second
	idleTimeout    = time.Minute
	// WriteTimeout runs from the start of a request. A handler that takes long starts it again.
	WriteTimeout = time.Minute
)

func bounded(handler http.Handler) *http.Server {
	var open atomic.Int32
	return &http.Server{
		Handler: http.MaxBytesHandler(handler, maxBodyBytes), MaxHeaderBytes: maxHeaderBytes,
		ReadHeaderTimeout: headerTimeout, ReadTimeout: readTimeout, WriteTimeout: WriteTimeout, IdleTimeout: idleTimeout,
		ConnState: func(conn net.Conn, state http.ConnState) {
			if state == http.StateClosed {
				open.Add(-1)
			} else if state == http.StateNew && open.Add(1) > maxConnections {
				conn.Close()
			}
		},
	}
}

type ownerKey struct{}

// SocketServer lets the daemon's own user do everything, and nobody else anything.
func SocketServer(next http.Handler) *http.Server {
	server := bounded(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Context().Value(ownerKey{}) != true {
			api.WriteError(w, api.Errorf(http.StatusForbidden, "only the daemon's own user may use its socket"))
			return
		}
		next.ServeHTTP(w, r)
	}))
	server.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
		uid, known := peerUser(conn)
		return context.WithValue(ctx, ownerKey{}, known && uid == os.Geteuid())
	}
	return server
}

func peerUser(conn net.Conn) (uid int, known bool) {
	socket, ok := conn.(*net.UnixConn)
	if !ok {
		return 0, false
	}
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { // if it fails, the peer stays unknown
			if peer, err := syscall.GetsockoptUcred(int(fd), syscall.SOL_SOCKET, syscall.SO_PEERCRED); err == nil {
				uid, known = int(peer.Uid), true
			}
		})
	}
	return uid, known
}
