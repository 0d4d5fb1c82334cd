package webhook

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"lull/internal/daemon/api"
)

func TestDelivery(t *testing.T) {
	const hang = 0
	for _, c := range []struct {
		answers []int
		failure string
	}{
		{[]int{204}, ""},
		{[]int{503, 429, hang, 200}, ""},
		{[]int{404}, "answered 404"},
		{[]int{307}, "answered 307"},
		{[]int{500, 500, 500, 500, hang}, "Timeout"},
	} {
		var calls atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var m Message
			if err := json.NewDecoder(r.Body).Decode(&m); err != nil || m.Text != "program &lt;!here&gt; on db1: The incident ended: recovered." || m.Event != "incident.ended" {
				t.Errorf("%+v, %v", m, err)
			}
			if answer := c.answers[min(int(calls.Add(1)), len(c.answers))-1]; answer == hang {
				<-r.Context().Done()
			} else {
				w.Header().Set("Location", "/elsewhere")
				w.WriteHeader(answer)
			}
		}))
		done := make(chan error)
		sender := New(func(_ string, err error) { done <- err })
		sender.pause, sender.client.Timeout = time.Millisecond, time.Second
		go sender.Run(t.Context())
		sender.Send(server.URL+"/secret", api.Incident{Host: "db1", Program: "<!here>", Outcome: api.Recovered})
		err := <-done
		server.Close()
		if int(calls.Load()) != len(c.answers) || (err == nil) != (c.failure == "") || err != nil && (!strings.Contains(err.Error(), c.failure) || strings.Contains(err.Error(), "secret")) {
			t.Errorf("answers %v: %d calls, and the error %v", c.answers, calls.Load(), err)
		}
	}
}

func TestAHangingMessageHoldsUpOnlyItsOwnIncident(t *testing.T) {
	arrived, release := make(chan string, 3), make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var m Message
		_ = json.NewDecoder(r.Body).Decode(&m) // an empty message fails the test
		name := m.Incident.ID + " " + m.Event
		if arrived <- name; name == "first incident.opened" {
			<-release
		}
	}))
	defer server.Close()
	defer close(release)
	expect := func(want string) {
		t.Helper()
		select {
		case got := <-arrived:
			if got != want {
				t.Fatalf("got %q, want %q", got, want)
			}
		case <-time.After(30 * time.Second):
			t.Fatalf("%q is held up", want)
		}
	}
	sender := New(func(string, error) {})
	sender.client.Timeout = 0
	go sender.Run(t.Context())
	sender.Send(server.URL, api.Incident{ID: "first"})
	expect("first incident.opened")
	sender.Send(server.URL, api.Incident{ID: "first", Outcome: api.Recovered})
	sender.Send(server.URL, api.Incident{ID: "second"})
	expect("second incident.opened")
	release <- struct{}{}
	expect("first incident.ended")
}
