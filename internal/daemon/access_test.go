//go:build linux

package daemon_test

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"lull/internal/daemon/api"
	"lull/internal/daemon/client"
	"lull/test/daemontest"
	"lull/test/lab"
	"lull/test/lab/need"
)

func TestSocketIsForTheOwnerAlone(t *testing.T) {
	t.Parallel()
	need.Root(t)
	d := daemontest.New(t, daemontest.Quick)
	d.Flags = nil
	if d.Start(); d.URL != "http://" {
		t.Errorf("it listens on %s unasked", d.URL)
	}
	for _, name := range []string{"lull.sock", "token"} {
		if info, err := os.Stat(d.State + "/" + name); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", name, info.Mode(), err)
		}
	}
	lab.Run(t, "install", "-m", "755", lab.Binary(t), d.Dir+"/lull")
	stranger := func() string {
		args := slices.Concat(asNobody, []string{d.Dir + "/lull", "daemon", "--state-dir", d.State, "submit", "true"})
		output, _ := exec.Command(args[0], args[1:]...).CombinedOutput()
		return string(output)
	}
	wantText(t, stranger(), "permission denied")
	// With the files' modes out of the way, the peer's credentials still stop it.
	must(t, errors.Join(os.Chmod(d.State, 0o755), os.Chmod(d.State+"/lull.sock", 0o666)))
	wantText(t, stranger(), "only the daemon's own user")
	if jobs := daemontest.Get[[]api.Job](d, "jobs"); len(jobs) > 0 {
		t.Errorf("jobs: %+v", jobs)
	}

	job := d.Finish("--user", "nobody", "sh", "-c", "id -u; id -G; cat state/token")
	if !strings.HasPrefix(job.Output, "65534\n65534\n") || strings.Contains(job.Output, d.Token) {
		t.Errorf("a job as nobody wrote %q", job.Output)
	}
}

func TestTCPNeedsTheTokenAndOnlyReads(t *testing.T) {
	t.Parallel()
	d := daemontest.New(t, daemontest.Quick).Start()
	id, bearer := d.Lull("save"), []string{"Authorization", "Bearer " + d.Token}
	one := api.Prefix + "/recordings/" + id
	status := func(want int, method, path, body string, headers ...string) {
		t.Helper()
		if response, text := ask(t, method, d.URL+path, body, headers...); response.StatusCode != want {
			t.Errorf("%s %s with %q: %s, want %d: %.200s", method, path, headers, response.Status, want, text)
		}
	}
	status(200, "GET", "/healthz", "")
	for _, path := range []string{"/", "/metrics", "/pprof/cpu?seconds=1", "/recordings", "/recordings/" + id, api.Prefix + "/jobs", one, one + "/file"} {
		status(401, "GET", path, "")
		status(401, "GET", path, "", "Authorization", "Bearer "+d.Token[1:])
		status(401, "GET", path, "", "Authorization", "Bearer ")
		status(401, "GET", path, "", "Cookie", "lull_session"+d.URL[strings.LastIndex(d.URL, ":")+1:]+"="+d.Token)
		status(200, "GET", path, "", bearer...)
	}
	status(401, "GET", "/metrics?token="+d.Token, "")
	status(401, "GET", "/healthz/../metrics", "")
	status(403, "POST", api.Prefix+"/jobs", `{"command": ["true"]}`, bearer...)
	status(403, "POST", api.Prefix+"/recordings", `{}`, bearer...)
	status(403, "PUT", one+"/pin", "", bearer...)
	status(403, "DELETE", one, "", bearer...)

	// No request names a file.
	lab.Run(t, "cp", d.State+"/recordings/"+id+".lull", d.Dir+"/outside.lull")
	for _, path := range []string{"/recordings/..%2F..%2Foutside/file", "/recordings/..%2Ftoken/file", "/diff?new=" + id + "&base=" + d.Dir + "/outside.lull"} {
		status(404, "GET", api.Prefix+path, "", bearer...)
	}
	for _, seconds := range []string{"301", "0", "-1", "1.5", "NaN", "99999999999999999999"} {
		status(400, "GET", "/pprof/wall?seconds="+seconds, "", bearer...)
	}
	status(404, "GET", "/pprof/wall?target=none", "", bearer...)

	form := []string{"Content-Type", "application/x-www-form-urlencoded"}
	status(401, "POST", "/sign-in", "token=wrong", form...)
	response, _ := ask(t, "POST", d.URL+"/sign-in", "token="+d.Token, form...)
	cookie := response.Cookies()[0]
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode || strings.Contains(cookie.Value+response.Header.Get("Location"), d.Token) {
		t.Errorf("signing in gave %v", response.Header)
	}
	status(200, "GET", one, "", "Cookie", cookie.Name+"="+cookie.Value)
	status(403, "DELETE", one, "", "Cookie", cookie.Name+"="+cookie.Value)
}

func TestClientsAreBounded(t *testing.T) {
	t.Parallel()
	d := daemontest.New(t, daemontest.Quick).Start()
	slow, err := net.Dial("tcp", strings.TrimPrefix(d.URL, "http://"))
	must(t, err)
	defer slow.Close()
	_, err = io.WriteString(slow, "GET /healthz HTTP/1.1\r\n")
	must(t, err)

	for want, body := range map[int]any{413: api.JobSpec{Command: []string{strings.Repeat("x", 70_000)}}, 400: map[string]string{"path": "/etc/passwd"}} {
		if _, err := client.Call[api.Job](t.Context(), d.Client(), "POST", client.Path("jobs"), body); api.StatusOf(err) != want {
			t.Errorf("got %v, want status %d", err, want)
		}
	}
	const allowed = 16
	ended := make(chan error, allowed+1)
	for range cap(ended) {
		go func() {
			_, err := d.Client().Open(t.Context(), "GET", "/pprof/wall?seconds=300", nil)
			ended <- err
		}()
	}
	if err := <-ended; api.StatusOf(err) != http.StatusTooManyRequests || len(ended) > 0 {
		t.Errorf("one profile too many gave %v, and %d others ended", err, len(ended))
	}
	must(t, slow.SetReadDeadline(time.Now().Add(time.Minute)))
	if _, err := io.ReadAll(slow); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("a client that never finished its request was kept")
	}
}

func TestTLS(t *testing.T) {
	t.Parallel()
	// The standard library's test server has a certificate for loopback, and a client that trusts it.
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	must(t, err)
	d := daemontest.New(t, daemontest.Quick)
	pair := bytes.Join([][]byte{pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})}, nil)
	must(t, os.WriteFile(d.Dir+"/pair.pem", pair, 0o600))
	d.Flags = append(d.Flags, "--tls-cert", d.Dir+"/pair.pem", "--tls-key", d.Dir+"/pair.pem")
	secure := strings.Replace(d.Start().URL, "http://", "https://", 1)
	for url, want := range map[string]int{secure + "/healthz": 200, secure + "/metrics": 401, d.URL + "/healthz": 400} {
		response, err := donor.Client().Get(url)
		must(t, err)
		if response.Body.Close(); response.StatusCode != want {
			t.Errorf("%s: %s, want %d", url, response.Status, want)
		}
	}
}

func TestUnsafeStartsAreRefused(t *testing.T) {
	t.Parallel()
	need.Root(t)
	d := daemontest.New(t, "watch:\n  step: soon\n")
	refused(t, d, `lull.yaml:2: "soon" is not a time`, "--config", "lull.yaml")
	refused(t, d, "go together", "--listen", "127.0.0.1:0", "--tls-cert", "x")
	refused(t, d, "is not a socket", "--socket", "lull.yaml")
	// In a network namespace of its own, nothing could reach it even if it did listen.
	for _, address := range []string{":0", "0.0.0.0:0"} {
		output, _ := exec.Command("unshare", "--net", "timeout", "30", lab.Binary(t), "daemon", "--state-dir", d.State, "--listen", address).CombinedOutput()
		wantText(t, string(output), "needs TLS")
	}
	for _, path := range []string{d.State, d.State + "/jobs"} {
		must(t, os.Chmod(path, 0o770))
		refused(t, d, path+" can be written by other users")
		must(t, errors.Join(os.Chmod(path, 0o700), os.Chown(path, 65534, 0)))
		refused(t, d, path+" belongs to user 65534")
		must(t, os.Chown(path, 0, 0))
	}
	must(t, os.Chmod(d.State+"/token", 0o644))
	refused(t, d, "token can be read or written by other users")
	must(t, os.Remove(d.State+"/token"))

	d.Configure(daemontest.Quick)
	refused(t, d.Start(), "another daemon is using", "--socket", "other.sock")
	refused(t, d, "is in use", "--state-dir", "other", "--socket", d.State+"/lull.sock")
	wantText(t, d.Lull("status"), "proc")
}
