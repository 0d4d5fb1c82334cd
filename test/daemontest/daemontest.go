//go:build linux

// Package daemontest starts the built daemon for tests.
package daemontest

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"lull/internal/daemon/api"
	"lull/internal/daemon/client"
	"lull/test/lab"
)

// Quick is a configuration that needs no privilege, and whose steps are short.
const Quick = "watch: {tier: proc, step: 1s}\nincidents: {programs: 0}\n"

// A Daemon is a process with its files. Its fields may be changed before Start.
type Daemon struct {
	// Dir holds the configuration and the log, and State is the state folder.
	Dir, State string
	// Wrapper goes before the command line, and Flags after it.
	Wrapper, Flags []string
	// URL is its TCP address, and Token is good for it, once it has started.
	URL, Token string

	t      testing.TB
	cmd    *exec.Cmd
	exited chan struct{}
}

// New prepares a daemon that listens on a free port of loopback.
func New(t testing.TB, config string) *Daemon {
	t.Helper()
	d := &Daemon{t: t, Dir: lab.Dir(t), Flags: []string{"--listen", "127.0.0.1:0"}}
	d.State = filepath.Join(d.Dir, "state")
	d.Configure(config)
	return d
}

// Configure writes the configuration file.
func (d *Daemon) Configure(config string) {
	d.t.Helper()
	if err := os.WriteFile(d.Dir+"/lull.yaml", []byte(config), 0o644); err != nil {
		d.t.Fatal(err)
	}
}

// Start returns once the daemon is ready. It is stopped when the test ends.
func (d *Daemon) Start() *Daemon {
	d.t.Helper()
	log, err := os.Create(d.Dir + "/log")
	if err != nil {
		d.t.Fatal(err)
	}
	defer log.Close()
	args := slices.Concat(d.Wrapper, []string{lab.Binary(d.t), "daemon", "--state-dir", d.State, "--config", d.Dir + "/lull.yaml"}, d.Flags)
	cmd, exited := exec.Command(args[0], args[1:]...), make(chan struct{})
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		d.t.Fatal(err)
	}
	d.cmd, d.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // Stop returns the status
		close(exited)
	}()
	d.t.Cleanup(func() { d.Stop(syscall.SIGTERM) })
	d.AwaitLog(`"message":"ready"`)
	token, _ := os.ReadFile(d.State + "/token")
	d.URL, d.Token = "http://"+Get[api.Status](d, "status").Listen, strings.TrimSpace(string(token))
	return d
}

// Signal sends the daemon a signal.
func (d *Daemon) Signal(signal syscall.Signal) { _ = d.cmd.Process.Signal(signal) }

// Stop sends a signal, and returns the exit status.
func (d *Daemon) Stop(signal syscall.Signal) int {
	d.Signal(signal)
	<-d.exited
	return d.cmd.ProcessState.ExitCode()
}

// Log returns what the daemon has written since it was last started.
func (d *Daemon) Log() string {
	text, _ := os.ReadFile(d.Dir + "/log")
	return string(text)
}

// Await polls a condition. Its limit is only there to end a test that would hang.
func (d *Daemon) Await(what string, holds func() bool) {
	d.t.Helper()
	for deadline := time.After(time.Minute); !holds(); {
		select {
		case <-time.After(50 * time.Millisecond):
		case <-deadline:
			targets, _ := d.Try("targets")
			d.t.Fatalf("gave up waiting for %s\n%s%s", what, targets, d.Log())
		case <-d.exited:
			d.t.Fatalf("the daemon ended before %s\n%s", what, d.Log())
		}
	}
}

// AwaitStored waits until the history on the disk reaches an instant, so that a kill cannot lose what came before.
func (d *Daemon) AwaitStored(instant time.Time) {
	d.t.Helper()
	time.Sleep(time.Until(instant))
	d.Await("the history to be stored", func() bool {
		return exec.Command(lab.Binary(d.t), "report", "--state-dir", d.State, "--at", instant.Format(time.RFC3339Nano)).Run() == nil
	})
}

// AwaitLog waits until the log holds a text.
func (d *Daemon) AwaitLog(text string) {
	d.t.Helper()
	d.Await(text, func() bool { return strings.Contains(d.Log(), text) })
}

// Try runs lull daemon with the state folder, and returns all its output and its status.
func (d *Daemon) Try(args ...string) (output string, status int) {
	d.t.Helper()
	cmd := exec.Command(lab.Binary(d.t), append([]string{"daemon", "--state-dir", d.State}, args...)...)
	cmd.Dir = d.Dir
	text, _ := cmd.CombinedOutput()
	return string(text), cmd.ProcessState.ExitCode()
}

// Lull is Try for a command that must succeed.
func (d *Daemon) Lull(args ...string) string {
	d.t.Helper()
	output, status := d.Try(args...)
	if status != 0 {
		d.t.Fatalf("lull daemon %q: status %d\n%s", args, status, output)
	}
	return strings.TrimSpace(output)
}

// Client returns a client of the socket.
func (d *Daemon) Client() *client.Client { return client.New(d.State + "/lull.sock") }

// Get reads a route of the API through the socket.
func Get[T any](d *Daemon, route ...string) T {
	d.t.Helper()
	c := d.Client()
	defer c.Close()
	value, err := client.Call[T](d.t.Context(), c, "GET", client.Path(route...), nil)
	if err != nil {
		d.t.Fatal(err)
	}
	return value
}

// Finish runs a job to its end, whatever that is.
func (d *Daemon) Finish(args ...string) (job api.Job) {
	d.t.Helper()
	output, _ := d.Try("wait", "--json", d.Lull(append([]string{"submit"}, args...)...))
	if err := json.NewDecoder(strings.NewReader(output)).Decode(&job); err != nil {
		d.t.Fatalf("%v: %s", err, output)
	}
	return job
}
