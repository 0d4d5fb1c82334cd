// Package webhook posts incidents to a URL.
package webhook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"lull/internal/daemon/api"
)

const (
	backlog  = 64
	attempts = 5
)

// A Message is the body of a post.
type Message struct {
	url string
	// Event is "incident.opened" or "incident.ended". Text is for chat services, which show that field.
	Event    string       `json:"event"`
	Text     string       `json:"text"`
	Incident api.Incident `json:"incident"`
}

// A Sender delivers each incident's messages in order, and those of different incidents side by side.
type Sender struct {
	client http.Client
	// pause is the wait before the second attempt, and then triples.
	pause time.Duration
	queue chan Message
	// slots has an element for each message that is queued or being delivered.
	slots chan struct{}
	done  func(incident string, err error)
}

// New returns a sender that is yet to be run. done is told how each delivery
// ended, in an error that does not hold the URL, since that is often a secret.
func New(done func(incident string, err error)) *Sender {
	return &Sender{
		client: http.Client{
			Timeout:       10 * time.Second,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		pause: time.Second, queue: make(chan Message, backlog), slots: make(chan struct{}, backlog), done: done,
	}
}

// Send queues a message without waiting.
func (s *Sender) Send(to string, incident api.Incident) {
	m := Message{url: to, Event: "incident.opened", Incident: incident}
	said := []string{"Throughput fell."}
	if incident.Outcome != "" {
		m.Event, said = "incident.ended", []string{"The incident ended: " + incident.Outcome + "."}
	} else if incident.Diff != nil {
		said = incident.Diff.Summary
	}
	m.Text = chatEscaper.Replace(fmt.Sprintf("%s on %s: %s", incident.Subject(), incident.Host, strings.Join(said, " ")))
	select {
	case s.slots <- struct{}{}:
		s.queue <- m
	default:
		s.done(incident.ID, errors.New("too many messages are waiting"))
	}
}

// Any user can name a process, and chat services read <...> as a link or a mention.
var chatEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// Run delivers until ctx is done.
func (s *Sender) Run(ctx context.Context) {
	var deliveries sync.WaitGroup
	defer deliveries.Wait()
	// latest maps an incident to a channel that is closed when its latest message is done with.
	var latest sync.Map
	for {
		select {
		case m := <-s.queue:
			finished := make(chan struct{})
			earlier, _ := latest.Swap(m.Incident.ID, finished)
			deliveries.Go(func() {
				if earlier != nil {
					<-earlier.(chan struct{})
				}
				err := s.deliver(ctx, m)
				latest.CompareAndDelete(m.Incident.ID, finished)
				close(finished)
				<-s.slots
				s.done(m.Incident.ID, err)
			})
		case <-ctx.Done():
			return
		}
	}
}

func (s *Sender) deliver(ctx context.Context, m Message) error {
	body, err := json.Marshal(m)
	if err != nil {
		return err
	}
	for attempt, pause := 1, s.pause; ; attempt, pause = attempt+1, 3*pause {
		again, err := s.post(ctx, m.url, body)
		if failure, ok := errors.AsType[*url.Error](err); ok {
			err = failure.Err
		}
		if !again || attempt == attempts {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return err
		}
	}
}

func (s *Sender) post(ctx context.Context, to string, body []byte) (again bool, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to, bytes.NewReader(body))
	if err != nil {
		return false, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := s.client.Do(request)
	if err != nil {
		return true, err
	}
	response.Body.Close()
	if status := response.StatusCode; status/100 != 2 {
		return status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout, fmt.Errorf("the server answered %d", status)
	}
	return false, nil
}
