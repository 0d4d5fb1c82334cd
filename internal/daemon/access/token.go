//go:build linux

package access

import (
	"crypto/hmac"
	"net/http"
	"regexp"
	"strings"

	"lull/internal/daemon/api"
	"lull/internal/daemon/web"
)

// TCPServer lets whoever has the token read, and nobody change anything.
func TCPServer(next http.Handler, token func() string) *http.Server {
	var browsers sessions
	return bounded(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reads, posts := r.Method == http.MethodGet || r.Method == http.MethodHead, r.Method == http.MethodPost
		switch path := r.URL.Path; {
		case reads && path == "/healthz":
			next.ServeHTTP(w, r)
		case posts && path == web.SignInPath:
			signIn(w, r, &browsers, token())
		case posts && path == web.SignOutPath:
			browsers.end(w, r, token())
			http.Redirect(w, r, "/", http.StatusSeeOther)
		case !authorized(r, &browsers, token()):
			refuse(w, r, "", r.URL.RequestURI())
		case !reads:
			api.WriteError(w, api.Errorf(http.StatusForbidden, "TCP is read-only: use the daemon's Unix socket"))
		case path == web.SignInPath || path == web.SignOutPath:
			http.Redirect(w, r, "/", http.StatusSeeOther)
		default:
			next.ServeHTTP(w, r)
		}
	}))
}

func authorized(r *http.Request, browsers *sessions, token string) bool {
	if scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return same(strings.TrimSpace(given), token)
	}
	// go tool pprof sets no header, but sends the password of a URL.
	if _, password, given := r.BasicAuth(); given {
		return same(password, token)
	}
	return browsers.has(r, token)
}

func same(given, wanted string) bool {
	return wanted != "" && hmac.Equal([]byte(given), []byte(wanted))
}

// ownLink matches the links that cannot lead to another site. Browsers read a backslash as a slash, and drop tabs.
var ownLink = regexp.MustCompile(`^/\w[^\\\s]*$|^/\?\w+$`)

func signIn(w http.ResponseWriter, r *http.Request, browsers *sessions, token string) {
	link := r.PostFormValue("next")
	if !ownLink.MatchString(link) {
		link = "/"
	}
	if !same(strings.TrimSpace(r.PostFormValue("token")), token) {
		refuse(w, r, "That is not the daemon's token.", link)
		return
	}
	browsers.begin(w, r, token)
	http.Redirect(w, r, link, http.StatusSeeOther)
}

// refuse gives a browser the form for the token, which then leads to a link.
func refuse(w http.ResponseWriter, r *http.Request, complaint, link string) {
	w.Header().Set("WWW-Authenticate", `Bearer realm="lull"`)
	if web.Wanted(r) {
		web.SignIn(w, complaint, link)
		return
	}
	api.WriteError(w, api.Errorf(http.StatusUnauthorized, "send the token from the daemon's state folder, as in: Authorization: Bearer TOKEN"))
}
