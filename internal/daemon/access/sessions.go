//go:build linux

package access

import (
	"crypto/rand"
	"crypto/sha256"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"
)

const (
	sessionLength = 12 * time.Hour
	// maxSessions bounds the list. One more ends the oldest.
	maxSessions = 1000
)

// A session is a browser that has signed in. Its key is a hash of its cookie and the token, so a new token ends it.
type session struct {
	key    [sha256.Size]byte
	expiry time.Time
}

// sessions are kept in memory, so that signing out ends one for every copy of its cookie.
type sessions struct {
	mu   sync.Mutex
	open []session
}

func sessionKey(cookie, token string) [sha256.Size]byte {
	return sha256.Sum256([]byte(cookie + " " + token))
}

// cookieName holds the port, since a browser shares cookies among all the ports of a host.
func cookieName(r *http.Request) string {
	_, port, _ := net.SplitHostPort(r.Host) // none for the scheme's own
	return "lull_session" + port
}

func (s *sessions) begin(w http.ResponseWriter, r *http.Request, token string) {
	cookie := rand.Text()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open = append(s.open[max(0, len(s.open)+1-maxSessions):], session{sessionKey(cookie, token), time.Now().Add(sessionLength)})
	setCookie(w, r, cookie, int(sessionLength.Seconds()))
}

func (s *sessions) has(r *http.Request, token string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.open, sessionOf(r, token))
}

func (s *sessions) end(w http.ResponseWriter, r *http.Request, token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open = slices.DeleteFunc(s.open, sessionOf(r, token))
	setCookie(w, r, "", -1)
}

// sessionOf returns a test for the unexpired session that a request's cookie names.
func sessionOf(r *http.Request, token string) func(session) bool {
	cookie, err := r.Cookie(cookieName(r))
	if err != nil {
		return func(session) bool { return false }
	}
	key := sessionKey(cookie.Value, token)
	return func(s session) bool { return s.key == key && time.Now().Before(s.expiry) }
}

// setCookie is lax, so that a link from another site finds the browser signed in. Such a link can only read, and its site sees no reply.
func setCookie(w http.ResponseWriter, r *http.Request, value string, seconds int) {
	http.SetCookie(w, &http.Cookie{
		Name: cookieName(r), Value: value, Path: "/", MaxAge: seconds, HttpOnly: true, Secure: r.TLS != nil, SameSite: http.SameSiteLaxMode,
	})
}
