// Package client talks to a daemon through its Unix socket, or to a peer over TCP.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"time"

	"lull/internal/daemon/api"
)

const (
	pollEvery      = 200 * time.Millisecond
	longestRefusal = 64 << 10 // bytes
)

// A Client returns the daemon's refusals as [*api.Error].
type Client struct {
	// A peer has a token and no socket.
	socket, base, token string
	http                http.Client
}

// New returns a client that connects when it is first used.
func New(socket string) *Client {
	return &Client{socket: socket, base: "http://lull", http: http.Client{Transport: &http.Transport{
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		},
	}}}
}

// Close drops the connections that are kept for further requests.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Path joins the escaped parts of a route of the API.
func Path(parts ...string) string {
	path := api.Prefix
	for _, part := range parts {
		path += "/" + url.PathEscape(part)
	}
	return path
}

// Open sends a request, with a JSON body unless that is nil, and returns the reply's body.
func (c *Client) Open(ctx context.Context, method, path string, body any) (io.ReadCloser, error) {
	response, err := c.send(ctx, method, path, body)
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

func (c *Client) send(ctx context.Context, method, path string, body any) (*http.Response, error) {
	var encoded bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&encoded).Encode(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, &encoded)
	if err != nil {
		return nil, err
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.unreachable(err)
	}
	if response.StatusCode/100 == 2 {
		return response, nil
	}
	defer response.Body.Close()
	refusal := &api.Error{Status: response.StatusCode, Message: "the daemon answered " + response.Status}
	_ = json.NewDecoder(io.LimitReader(response.Body, longestRefusal)).Decode(refusal) // the status alone will do
	return nil, refusal
}

func (c *Client) unreachable(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok && c.socket == "" {
		return failure.Err
	}
	advice := "is it running, and with this --state-dir or --socket?"
	if errors.Is(err, fs.ErrPermission) {
		advice = "only its own user may, so try sudo"
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return fmt.Errorf("cannot reach the daemon at %s (%w): %s", c.socket, err, advice)
}

// Call is Open for a JSON reply.
func Call[T any](ctx context.Context, c *Client, method, path string, body any) (value T, err error) {
	reply, err := c.Open(ctx, method, path, body)
	if err != nil {
		return value, err
	}
	defer reply.Close()
	text, err := io.ReadAll(reply)
	if err == nil {
		err = json.Unmarshal(text, &value)
	}
	return value, err
}

// Wait returns a job once it has ended.
func (c *Client) Wait(ctx context.Context, id string) (api.Job, error) {
	for {
		job, err := Call[api.Job](ctx, c, http.MethodGet, Path("jobs", id), nil)
		if err != nil || job.Done() {
			return job, err
		}
		time.Sleep(pollEvery)
	}
}
