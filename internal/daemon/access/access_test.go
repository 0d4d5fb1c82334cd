//go:build linux

package access

import (
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
)

func TestSessionsExpireAndFollowTheToken(t *testing.T) {
	var browsers sessions
	signIn := func(token string) string {
		w := httptest.NewRecorder()
		browsers.begin(w, httptest.NewRequest("POST", "/", nil), token)
		return w.Result().Cookies()[0].Value
	}
	oldest := signIn("token")
	for range maxSessions {
		signIn("token")
	}
	fresh, older, expired := signIn("token"), signIn("older"), signIn("token")
	browsers.open[maxSessions-1].expiry = time.Now().Add(-time.Second)
	for cookie, want := range map[string]bool{fresh: true, expired: false, older: false, oldest: false, "token": false, "": false} {
		r := httptest.NewRequest("GET", "/", nil)
		r.AddCookie(&http.Cookie{Name: cookieName(r), Value: cookie})
		if got := authorized(r, &browsers, "token"); got != want {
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
