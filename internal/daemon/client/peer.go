package client

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"lull/recording"
)

// What a peer sends may take so many bytes, and its slices so many once they are decoded.
const mostSent, mostDecoded = 256 << 20, 128 << 20

const mostLead = 365 * 24 * time.Hour

// NewPeer returns a client for the read-only API of a daemon on another machine. It connects to that address alone: it
// uses no proxy and follows no redirect. The token travels without TLS only over loopback. No error repeats a password.
func NewPeer(address, token string, config *tls.Config) (*Client, error) {
	base, err := url.Parse(address)
	switch {
	case err != nil || base.Hostname() == "" || base.Scheme != "https" && base.Scheme != "http" || base.RawQuery != "" || base.Fragment != "":
		return nil, errors.New("a peer's address must look like https://db1:9655")
	case base.User != nil:
		return nil, fmt.Errorf("the address of the peer %s has a user or a password: give its token in a file", base.Host)
	case base.Scheme == "http" && base.Hostname() != "localhost" && !net.ParseIP(base.Hostname()).IsLoopback():
		return nil, fmt.Errorf("the peer %s is not on loopback, so its address must start with https://", base.Host)
	}
	return &Client{base: strings.TrimSuffix(base.String(), "/"), token: token, http: http.Client{
		Transport:     &http.Transport{TLSClientConfig: config, DisableCompression: true, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// ClockLead returns by how much the peer's clock is ahead. A reply is dated only to the second, so less than that is 0.
func (c *Client) ClockLead(ctx context.Context) (time.Duration, error) {
	response, err := c.send(ctx, http.MethodGet, Path("status"), nil)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	date, err := http.ParseTime(response.Header.Get("Date"))
	lead := time.Until(date.Add(time.Second / 2))
	switch {
	case err != nil || lead.Abs() > mostLead:
		return 0, errors.New("its reply has no date, or one that is wrong by over a year")
	case lead.Abs() < time.Second:
		return 0, nil
	}
	return lead.Round(time.Second), nil
}

// Between fetches the whole machine's history between two instants. The reply is not trusted to be small or whole.
func (c *Client) Between(ctx context.Context, from, to time.Time) (*recording.Run, error) {
	query := url.Values{"from": {from.UTC().Format(time.RFC3339)}, "to": {to.UTC().Format(time.RFC3339)}}
	file, err := c.Open(ctx, http.MethodGet, Path("history")+"?"+query.Encode(), nil)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	sent := &io.LimitedReader{R: file, N: mostSent}
	rec, err := recording.ReadToFit(sent, recording.Fit{Bytes: mostDecoded})
	switch {
	case sent.N == 0:
		return nil, fmt.Errorf("its reply is over %d MiB", mostSent>>20)
	case err != nil:
		return nil, err
	case len(rec.Warnings) > 0:
		return nil, errors.New("its reply was cut short")
	}
	return rec.Runs[0], nil
}
