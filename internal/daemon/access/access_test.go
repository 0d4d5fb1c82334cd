//go:build linux

package access

import (
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestSessionsExpireAndFollowTheToken(t *testing.T) {
	now := time.Now().Unix()
	_, expiredMAC, _ := strings.Cut(session("token", now-1), ".")
	for cookie, want := range map[string]bool{
		session("token", now+600): true, session("token", now-1): false, session("older", now+600): false,
		"99999999999." + expiredMAC: false, "token": false, "": false,
	} {
		r := httptest.NewRequest("GET", "/", nil)
		r.AddCookie(&http.Cookie{Name: cookieName, Value: cookie})
		if got := authorized(r, "token"); got != want {
			t.Errorf("the cookie %q is accepted: %v", cookie, got)
		}
	}
}

type closable struct {
	net.Conn
	closed bool
}

func (c *closable) Close() error {
	c.closed = true
	return nil
}

func TestConnectionsAreBounded(t *testing.T) {
	server := bounded(nil)
	admitted := func() bool {
		conn := &closable{}
		if server.ConnState(conn, http.StateNew); conn.closed {
			server.ConnState(conn, http.StateClosed)
		}
		return !conn.closed
	}
	count := 0
	for count <= maxConnections && admitted() {
		count++
	}
	if server.ConnState(&closable{}, http.StateClosed); count != maxConnections || !admitted() || admitted() {
		t.Errorf("%d connections were admitted, or one that closed did not make room for just one", count)
	}
}
