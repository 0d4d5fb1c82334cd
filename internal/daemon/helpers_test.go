//go:build linux

package daemon_test

import (
	"flag"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"lull/internal/daemon/api"
	"lull/test/daemontest"
)

// The tests mostly wait, so more of them can run at once than there are cores.
func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "5")
	os.Exit(m.Run())
}

var asNobody = []string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// refused checks that lull daemon ends with status 2 and says why.
func refused(t *testing.T, d *daemontest.Daemon, why string, args ...string) {
	t.Helper()
	output, status := d.Try(args...)
	if wantText(t, output, why); status != 2 {
		t.Errorf("lull daemon %q: status %d, want 2", args, status)
	}
}

// ask sends a request over TCP. headers alternate names and values.
func ask(t *testing.T, method, url, body string, headers ...string) (*http.Response, string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	must(t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(t, err)
	return response, string(text)
}

// read fetches a route with the token.
func read(t *testing.T, d *daemontest.Daemon, path string) string {
	t.Helper()
	response, body := ask(t, "GET", d.URL+path, "", "Authorization", "Bearer "+d.Token)
	if response.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s: %s", path, response.Status, body)
	}
	return body
}

// background runs a command in a process group of its own, until stop is called or the test ends.
func background(t *testing.T, args ...string) (cmd *exec.Cmd, stop func()) {
	t.Helper()
	cmd = exec.Command(args[0], args[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Stderr = os.Stderr // or a load that dies would look like one that the daemon missed
	must(t, cmd.Start())
	stop = func() {
		if cmd.ProcessState == nil {
			_, _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL), cmd.Wait()
		}
	}
	t.Cleanup(stop)
	return cmd, stop
}

func target(d *daemontest.Daemon, name string) api.Target {
	for _, t := range daemontest.Get[[]api.Target](d, "targets") {
		if t.Name == name {
			return t
		}
	}
	return api.Target{}
}

func awaitJob(d *daemontest.Daemon, id, state string) {
	d.Await("job "+id+" to be "+state, func() bool { return daemontest.Get[api.Job](d, "jobs", id).State == state })
}
