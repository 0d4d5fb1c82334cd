package main

import (
	"bytes"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"lull/analyze"
	"lull/internal/redact"
	"lull/recording"
)

const twoKernels = "../../test/machines/testdata/nat-disk-"

func saved(t *testing.T, text []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// peersOf starts a TLS server for each handler, and returns flags that name them all.
func peersOf(t *testing.T, handlers ...http.HandlerFunc) *peerFlags {
	f := &peerFlags{tokenFiles: []string{saved(t, []byte("secret\n"))}, timeout: lengthFlag(time.Minute)}
	for _, handler := range handlers {
		server := httptest.NewTLSServer(handler)
		t.Cleanup(server.Close)
		f.addresses, f.caFile = append(f.addresses, server.URL), saved(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	}
	return f
}

func database(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet || r.Header.Get("Authorization") != "Bearer secret" {
		w.WriteHeader(http.StatusUnauthorized)
	} else if r.URL.Path == "/api/v1/history" {
		http.ServeFile(w, r, twoKernels+"db1.lull")
	}
}

// askPeers returns so many copies of the web tier's window after the peers were asked, and what was said meanwhile.
func askPeers(t *testing.T, f *peerFlags, count int) (windows []*recording.Recording, said string) {
	t.Helper()
	peers, err := f.open()
	for err == nil && len(windows) < count {
		var window *recording.Recording
		window, err = recording.ReadFile(twoKernels + "web1.lull")
		windows = append(windows, window)
	}
	if err != nil {
		t.Fatal(err)
	}
	var complaints bytes.Buffer
	f.join(&console{err: &complaints}, peers, windows)
	return windows, complaints.String()
}

func firstRoot(t *testing.T, rec *recording.Recording) string {
	t.Helper()
	report, err := analyze.Explain(rec, analyze.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return report.Roots[0].Text
}

func TestPeersThatFailAreNamedAndTheRestStands(t *testing.T) {
	var redirected atomic.Bool
	elsewhere := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { redirected.Store(true) }))
	defer elsewhere.Close()
	whole, err := os.ReadFile(twoKernels + "db1.lull")
	if err != nil {
		t.Fatal(err)
	}
	f := peersOf(t,
		func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"error": "private \u001b[2J"}`, http.StatusUnauthorized)
		},
		func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, elsewhere.URL, http.StatusFound) },
		func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("<html>a page</html>")) },
		func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(whole[:len(whole)-1]) },
		func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		database)
	windows, said := askPeers(t, f, 1)
	run := windows[0].Runs[0]
	for _, address := range f.addresses[:len(f.addresses)-1] {
		if want := `The peer "` + address + `" is left out`; !strings.Contains(said, want) || !strings.Contains(strings.Join(run.Notes, " "), want) {
			t.Errorf("%s is not named in %s or in %q", address, said, run.Notes)
		}
	}
	if root := firstRoot(t, windows[0]); !strings.Contains(root, "postgres@db1") || redirected.Load() || strings.Contains(said, "\x1b") {
		t.Errorf("the root is %s, after %q; redirected: %v", root, said, redirected.Load())
	}
	redact.Recordings(redact.Narrowing{}, windows...)
	if notes := strings.Join(run.Notes, " "); strings.Contains(notes, "127.0.0.1") || strings.Contains(notes, "private") || strings.Contains(notes, "db1") {
		t.Errorf("the redacted notes are %s", notes)
	}
}

func TestAPeerIsAskedByItsOwnClock(t *testing.T) {
	var from atomic.Value
	windows, _ := askPeers(t, peersOf(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Date", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat))
		from.Store(r.URL.Query().Get("from"))
		database(w, r)
	}), 1)
	asked, _ := time.Parse(time.RFC3339, from.Load().(string))
	if own := windows[0].Runs[0]; asked.Sub(own.Started.Add(own.Start())).Round(time.Minute) != time.Hour {
		t.Errorf("it was asked for %v, and the window begins at %v", asked, own.Started.Add(own.Start()))
	}
}

func TestASlowPeerIsLeftOut(t *testing.T) {
	f := peersOf(t, func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	f.timeout = lengthFlag(200 * time.Millisecond)
	if windows, said := askPeers(t, f, 1); !strings.Contains(said, "did not answer within 200ms") || !strings.Contains(firstRoot(t, windows[0]), "waiting for 10.0.0.99:6000") {
		t.Error(said)
	}
}

func TestAPeerThatIsNotTrustedGetsNoToken(t *testing.T) {
	f := peersOf(t, func(http.ResponseWriter, *http.Request) { t.Error("it was asked") })
	f.name = "lull"
	if _, said := askPeers(t, f, 1); !strings.Contains(said, "certificate") {
		t.Error(said)
	}
}

func TestAPeerWithOneSideOfADiffIsInNeither(t *testing.T) {
	var asked atomic.Int32
	windows, _ := askPeers(t, peersOf(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("from") && asked.Add(1) > 1 {
			http.NotFound(w, r)
		} else {
			database(w, r)
		}
	}), 2)
	if base, next := firstRoot(t, windows[0]), firstRoot(t, windows[1]); base != next {
		t.Errorf("one side has %s, and the other %s", base, next)
	}
}

// Opening contacts nobody, so these addresses are never used.
func TestUnsafeAddressesOfPeersAreRefused(t *testing.T) {
	for address, want := range map[string]string{
		"http://db1.invalid:9655": "must start with https://", "db1.invalid:9655": "must look like", "https://:hunter2@db1.invalid": "has a user or a password",
	} {
		f := peersOf(t)
		f.addresses = []string{address}
		if _, err := f.open(); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gives %v", address, err)
		}
	}
}

func TestJoinRefusesWhatItCannotJoin(t *testing.T) {
	web, db, out := twoKernels+"web1.lull", twoKernels+"db1.lull", filepath.Join(t.TempDir(), "all.lull")
	for want, args := range map[string][]string{
		"the machine that calls the others": {out, db, web},
		"not recorded at the same time":     {out, web, strings.Replace(db, "disk", "wire", 1)},
		"is given twice":                    {out, web, db, db},
		"only the ebpf tier":                {out, savedStretches(t, quickStretch), db},
	} {
		var said bytes.Buffer
		status := execute(t.Context(), append([]string{"join", "-o"}, args...), &console{out: &said, err: &said})
		if _, err := os.Stat(out); status != statusBadInput || !strings.Contains(said.String(), want) || err == nil {
			t.Errorf("%q ends with %d after %s", args, status, &said)
		}
	}
}
