//go:build linux

package access

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strconv"
	"strings"
	"time"

	"lull/internal/daemon/api"
	"lull/internal/daemon/web"
)

const (
	cookieName    = "lull_session"
	sessionLength = 12 * time.Hour
)

// TCPServer lets whoever has the token read, and nobody change anything.
func TCPServer(next http.Handler, token func() string) *http.Server {
	return bounded(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reads := r.Method == http.MethodGet || r.Method == http.MethodHead
		switch {
		case reads && r.URL.Path == "/healthz":
			next.ServeHTTP(w, r)
		case r.Method == http.MethodPost && r.URL.Path == web.SignInPath:
			signIn(w, r, token())
		case !authorized(r, token()):
			refuse(w, r, "")
		case r.Method == http.MethodPost && r.URL.Path == web.SignOutPath:
			setSession(w, r, "", -1)
		case !reads:
			api.WriteError(w, api.Errorf(http.StatusForbidden, "TCP is read-only: use the daemon's Unix socket"))
		default:
			next.ServeHTTP(w, r)
		}
	}))
}

func authorized(r *http.Request, token string) bool {
	if scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return same(strings.TrimSpace(given), token)
	}
	// go tool pprof sets no header, but sends the password of a URL.
	if _, password, given := r.BasicAuth(); given {
		return same(password, token)
	}
	cookie, err := r.Cookie(cookieName)
	if err != nil {
		return false
	}
	text, _, _ := strings.Cut(cookie.Value, ".")
	expiry, err := strconv.ParseInt(text, 10, 64)
	return err == nil && time.Now().Unix() < expiry && same(cookie.Value, session(token, expiry))
}

func same(given, wanted string) bool {
	return wanted != "" && hmac.Equal([]byte(given), []byte(wanted))
}

// session does not reveal the token, since a browser sends cookies to every port of a host.
func session(token string, expiry int64) string {
	text, mac := strconv.FormatInt(expiry, 10), hmac.New(sha256.New, []byte(token))
	mac.Write([]byte(text))
	return text + "." + hex.EncodeToString(mac.Sum(nil))
}

func signIn(w http.ResponseWriter, r *http.Request, token string) {
	if r.ParseForm() != nil || !same(strings.TrimSpace(r.PostForm.Get("token")), token) {
		refuse(w, r, "That is not the daemon's token.")
		return
	}
	setSession(w, r, session(token, time.Now().Add(sessionLength).Unix()), int(sessionLength.Seconds()))
}

func setSession(w http.ResponseWriter, r *http.Request, value string, seconds int) {
	http.SetCookie(w, &http.Cookie{
		Name: cookieName, Value: value, Path: "/", MaxAge: seconds, HttpOnly: true, Secure: r.TLS != nil, SameSite: http.SameSiteStrictMode,
	})
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

func refuse(w http.ResponseWriter, r *http.Request, complaint string) {
	w.Header().Set("WWW-Authenticate", `Bearer realm="lull"`)
	if web.Wanted(r) {
		web.SignIn(w, complaint)
		return
	}
	api.WriteError(w, api.Errorf(http.StatusUnauthorized, "send the token from the daemon's state folder, as in: Authorization: Bearer TOKEN"))
}
