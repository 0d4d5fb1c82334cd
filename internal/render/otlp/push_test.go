package otlp

import (
	"compress/gzip"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	service "go.opentelemetry.io/proto/slim/otlp/collector/logs/v1"
	"google.golang.org/protobuf/proto"
)

// pushing runs a pusher against a handler, and returns the channel of its outcomes.
func pushing(t *testing.T, handler http.HandlerFunc) (*Pusher, chan error) {
	server, outcomes := httptest.NewServer(handler), make(chan error, 1000)
	p, err := NewPusher(server.URL+"/secret", map[string]string{"Authorization": "Bearer x"}, func(_ Signal, err error) { outcomes <- err })
	if err != nil {
		t.Fatal(err)
	}
	p.pause = 10 * time.Microsecond
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan struct{})
	go func() { p.Run(ctx); close(ended) }()
	t.Cleanup(func() { cancel(); <-ended; server.Close() })
	return p, outcomes
}

func unpacked(r *http.Request) []byte {
	reader, err := gzip.NewReader(r.Body)
	if err != nil {
		return nil
	}
	body, _ := io.ReadAll(reader)
	_, _ = io.Copy(io.Discard, r.Body)
	return body
}

func TestMessagesOutlastAnOutageInOrder(t *testing.T) {
	var calls atomic.Int32
	got := make(chan string, 2)
	p, outcomes := pushing(t, func(w http.ResponseWriter, r *http.Request) {
		if calls.Add(1) <= 3 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		got <- fmt.Sprintf("%s %s %s %s", r.URL.Path, r.Header.Get("Content-Type"), r.Header.Get("Authorization"), unpacked(r))
	})
	p.Push(Message{SignalLogs, []byte("opened")})
	p.Push(Message{SignalLogs, []byte("ended")})
	for _, body := range []string{"opened", "ended"} {
		if err := <-outcomes; err != nil {
			t.Fatal(err)
		}
		if got, want := <-got, "/secret/v1/logs application/x-protobuf Bearer x "+body; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestFailuresAreToldWithoutTheURL(t *testing.T) {
	partial, _ := proto.Marshal(&service.ExportLogsServiceResponse{PartialSuccess: &service.ExportLogsPartialSuccess{RejectedLogRecords: 1, ErrorMessage: "too old"}})
	for want, c := range map[string]struct {
		answer http.HandlerFunc
		calls  int32
	}{
		"answered 404": {http.NotFound, 1},
		"answered 307": {http.RedirectHandler("/elsewhere", http.StatusTemporaryRedirect).ServeHTTP, 1},
		"answered 429": {func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) }, attempts},
		"too old":      {func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(partial) }, 1},
		"EOF":          {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, attempts},
	} {
		var calls atomic.Int32
		p, outcomes := pushing(t, func(w http.ResponseWriter, r *http.Request) { unpacked(r); calls.Add(1); c.answer(w, r) })
		p.Push(Message{SignalProfiles, []byte("x")})
		if err := <-outcomes; err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") || calls.Load() != c.calls {
			t.Errorf("want %q after %d calls, got %v after %d", want, c.calls, err, calls.Load())
		}
	}
	for _, endpoint := range []string{"", "127.0.0.1:4318", "grpc://127.0.0.1:4317", "http://"} {
		if _, err := NewPusher(endpoint, nil, nil); err == nil {
			t.Errorf("%q is taken for an endpoint", endpoint)
		}
	}
}

func TestHungEndpointCostsBoundedMemoryAndNoIncident(t *testing.T) {
	hung, wake, firstBytes := make(chan bool, 1), make(chan struct{}), make(chan byte, 100)
	p, outcomes := pushing(t, func(_ http.ResponseWriter, r *http.Request) {
		body := unpacked(r)
		if strings.HasSuffix(r.URL.Path, "profiles") {
			if body[0] == 0 {
				hung <- true
				select {
				case <-wake:
				case <-r.Context().Done():
				}
			}
			firstBytes <- body[0]
		}
	})
	const pushed, kept = 10, 4
	noise := make([]byte, mostProfileBytes+1)
	_, _ = rand.Read(noise)
	for i := range byte(pushed) {
		body := noise[:mostProfileBytes/kept*9/10]
		body[0] = i
		if p.Push(Message{SignalProfiles, body}); i == 0 {
			<-hung
		}
	}
	p.Push(Message{SignalProfiles, noise})
	for range pushed - kept {
		if err := <-outcomes; !errors.Is(err, ErrDropped) {
			t.Fatalf("got %v, want a drop", err)
		}
	}
	p.Push(Message{SignalLogs, []byte("opened")})
	if err := <-outcomes; err != nil {
		t.Fatalf("the incident: %v", err)
	}
	close(wake)
	for _, want := range []byte{0, 6, 7, 8, 9} {
		if got := <-firstBytes; got != want {
			t.Fatalf("profile %d came, want %d", got, want)
		}
	}
}
