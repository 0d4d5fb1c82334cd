package otlp

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"time"

	service "go.opentelemetry.io/proto/slim/otlp/collector/logs/v1"
	"google.golang.org/protobuf/proto"

	"lull/internal/text/plain"
)

const (
	// These bound what waits for each signal, compressed. One more message of each may be on its way.
	mostProfileBytes = 4 << 20
	mostLogBytes     = 1 << 20
	// The pauses between attempts double, so a message is tried for some 8 minutes.
	attempts     = 10
	longestPause = 5 * time.Minute
)

// ErrDropped says that a message was never sent, for want of room.
var ErrDropped = errors.New("too much was waiting for the endpoint")

// A Pusher delivers messages to an OTLP/HTTP endpoint. Each signal has its own queue,
// so that profiles neither crowd out incidents nor hold them up.
type Pusher struct {
	endpoint *url.URL
	header   http.Header
	client   http.Client
	// pause is the wait before the second attempt.
	pause  time.Duration
	queues map[Signal]*queue
	done   func(Signal, error)
}

// NewPusher returns a pusher that is yet to be run. The endpoint is a base such as http://127.0.0.1:4318,
// and the headers go with every request.
//
// done is told how each message ended, in an error that holds neither of them, since they may be secret.
// It is called from Push and from Run, and must not block.
func NewPusher(endpoint string, headers map[string]string, done func(Signal, error)) (*Pusher, error) {
	base, err := url.Parse(endpoint)
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Host == "" {
		return nil, errors.New("an OTLP endpoint must be an http or https URL, such as http://127.0.0.1:4318")
	}
	header := http.Header{}
	for name, value := range headers {
		header.Set(name, value)
	}
	header.Set("Content-Type", "application/x-protobuf")
	header.Set("Content-Encoding", "gzip")
	return &Pusher{
		endpoint: base, header: header, pause: time.Second, done: done,
		client: http.Client{
			Timeout:       10 * time.Second,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		queues: map[Signal]*queue{SignalProfiles: newQueue(mostProfileBytes), SignalLogs: newQueue(mostLogBytes)},
	}, nil
}

// Push compresses a message and queues it, without waiting for the endpoint. If the queue is full, its oldest messages are dropped.
func (p *Pusher) Push(m Message) {
	for range p.queues[m.Signal].add(compress(m.Body)) {
		p.done(m.Signal, ErrDropped)
	}
}

// Run delivers each signal's messages in order until ctx is done. What is left then is not sent.
func (p *Pusher) Run(ctx context.Context) {
	var senders sync.WaitGroup
	for signal, q := range p.queues {
		senders.Go(func() {
			for ctx.Err() == nil {
				if body := q.take(); body != nil {
					p.done(signal, p.deliver(ctx, signal, body))
					continue
				}
				select {
				case <-q.filled:
				case <-ctx.Done():
				}
			}
		})
	}
	senders.Wait()
}

func compress(body []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(body) // a buffer takes everything
	_ = w.Close()
	return bytes.Clone(packed.Bytes()) // without the spare room
}

func (p *Pusher) deliver(ctx context.Context, signal Signal, body []byte) error {
	for attempt, pause := 1, p.pause; ; attempt, pause = attempt+1, 2*pause {
		again, after, err := p.post(ctx, signal, body)
		if failure, ok := errors.AsType[*url.Error](err); ok {
			err = failure.Err
		}
		if !again || attempt == attempts {
			return err
		}
		// The jitter keeps a fleet from coming back all at once.
		select {
		case <-time.After(min(max(after, pause/2+rand.N(pause)), longestPause)):
		case <-ctx.Done():
			return err
		}
	}
}

// passing lists the statuses after which OTLP has a client try again.
var passing = []int{http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}

// post reports whether to try again, and how long the endpoint asks it to wait.
func (p *Pusher) post(ctx context.Context, signal Signal, body []byte) (again bool, after time.Duration, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.endpoint.JoinPath(string(signal)).String(), bytes.NewReader(body))
	if err != nil {
		return false, 0, err
	}
	request.Header = p.header.Clone()
	response, err := p.client.Do(request)
	if err != nil {
		return true, 0, err
	}
	defer response.Body.Close()
	if status := response.StatusCode; status/100 != 2 {
		seconds, _ := strconv.ParseInt(response.Header.Get("Retry-After"), 10, 32) // without one, the pause holds
		return slices.Contains(passing, status), time.Duration(seconds) * time.Second, fmt.Errorf("the endpoint answered %d", status)
	}
	// The answers of all signals have the same fields. One that cannot be read rejects nothing.
	var answer service.ExportLogsServiceResponse
	content, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	if proto.Unmarshal(content, &answer) == nil && answer.GetPartialSuccess().GetRejectedLogRecords() > 0 {
		return false, 0, fmt.Errorf("the endpoint rejected a part: %.200s", plain.Text(answer.PartialSuccess.ErrorMessage))
	}
	return false, 0, nil
}
