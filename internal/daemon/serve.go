//go:build linux

package daemon

import (
	"context"
	"errors"
	"log"
	"net"
	"net/http"
	"time"

	"lull/internal/daemon/access"
	"lull/internal/daemon/config"
	"lull/internal/daemon/server"
)

// lastRequests is how long requests may go on once the daemon stops.
const lastRequests = 2 * time.Second

// serve opens the socket and the TCP address, and sets Listen to the address that was bound.
func (d *daemon) serve(ctx context.Context, fail context.CancelCauseFunc) (stop func(), err error) {
	routes := server.New(server.Parts{
		Status: d.status, Watcher: d.watcher, Store: d.store, Jobs: d.jobs, Metrics: d.metrics.Handler(),
		History: d.history, Timeline: d.timeline, Watch: func() config.Watch { return d.config.Load().Watch },
	})
	socket, err := access.ListenUnix(d.Socket)
	if err != nil {
		return nil, err
	}
	servers := map[net.Listener]*http.Server{socket: access.SocketServer(routes)}
	if d.Listen != "" {
		tcp, err := access.ListenTCP(d.Listen, d.certificate)
		if err != nil {
			socket.Close()
			return nil, err
		}
		d.Listen, servers[tcp] = tcp.Addr().String(), access.TCPServer(routes, func() string { return *d.token.Load() })
	}
	for listener, s := range servers {
		s.BaseContext = func(net.Listener) context.Context { return ctx }
		s.ErrorLog = log.New(d.Log.With().Str("level", "warn").Logger(), "", 0)
		go func() {
			if err := s.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				fail(failure{err})
			}
		}()
	}
	return func() {
		ctx, cancel := context.WithTimeout(context.Background(), lastRequests)
		defer cancel()
		for listener, s := range servers {
			if s.Shutdown(ctx) != nil {
				s.Close()
			}
			listener.Close() // in case Serve had not yet begun
		}
	}, nil
}
