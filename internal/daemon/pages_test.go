//go:build linux

package daemon_test

import (
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"testing"

	"lull/test/daemontest"
)

// A visitor keeps cookies and follows redirects, as a browser does.
type visitor struct {
	*testing.T
	http.Client
}

func newVisitor(t *testing.T) *visitor {
	jar, err := cookiejar.New(nil)
	must(t, err)
	return &visitor{t, http.Client{Jar: jar}}
}

// ended returns the status and the path at which a visit ended.
func (v *visitor) ended(response *http.Response, err error) string {
	must(v.T, err)
	_, _ = io.Copy(io.Discard, response.Body)
	response.Body.Close()
	return response.Status[:4] + response.Request.URL.RequestURI()
}

func (v *visitor) signIn(d *daemontest.Daemon, next string) string {
	return v.ended(v.PostForm(d.URL+"/sign-in", url.Values{"token": {d.Token}, "next": {next}}))
}

func TestSessions(t *testing.T) {
	t.Parallel()
	one, other := daemontest.New(t, daemontest.Quick).Start(), daemontest.New(t, daemontest.Quick).Start()
	v := newVisitor(t)
	want := func(what, got, want string) {
		t.Helper()
		if got != want {
			t.Errorf("%s: got %q, want %q", what, got, want)
		}
	}
	want("signing in for a link", v.signIn(one, "/recordings?x=1"), "200 /recordings?x=1")
	want("the form, once signed in", v.ended(v.Get(one.URL+"/sign-in")), "200 /")
	// A link to another site, here the other daemon, is not followed.
	host := other.URL[len("http://"):]
	for _, next := range []string{other.URL + "/healthz", "//" + host + "/healthz", `/\` + host, "/\t/" + host, "/a/../\\" + host, ""} {
		want("signing in for "+next, v.signIn(one, next), "200 /")
	}
	v.signIn(other, "")
	want("after signing in to a second daemon", v.ended(v.Get(one.URL)), "200 /")

	address, err := url.Parse(one.URL)
	must(t, err)
	copied := newVisitor(t)
	copied.Jar.SetCookies(address, v.Jar.Cookies(address))
	want("a copy of the cookie", copied.ended(copied.Get(one.URL)), "200 /")
	v.ended(v.PostForm(one.URL+"/sign-out", nil))
	want("the copy, after signing out", copied.ended(copied.Get(one.URL)), "401 /")
	want("the second daemon, after that", v.ended(v.Get(other.URL)), "200 /")
}

func TestOverviewShowsAJobAndLinksOnlyToWhatIsStored(t *testing.T) {
	t.Parallel()
	d := daemontest.New(t, daemontest.Quick).Start()
	run := []string{"--name", "sum", "sh", "-c", "echo $((6*7)) apples"}
	base, next := d.Finish(run...), d.Finish(run...)
	wantText(t, read(t, d, "/"), "/compare?base="+base.Recording, "sh -c &#39;echo $((6*7)) apples&#39;", "42 apples")
	d.Lull("unpin", base.Recording)
	d.Lull("remove", base.Recording)
	page := read(t, d, "/")
	wantText(t, page, "/recordings/"+next.Recording)
	for _, link := range regexp.MustCompile(`href="(/[^"]*)"`).FindAllStringSubmatch(page, -1) {
		read(t, d, html.UnescapeString(link[1]))
	}
}
