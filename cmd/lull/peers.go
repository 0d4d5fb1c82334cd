package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"lull/internal/daemon/client"
	"lull/internal/join"
	"lull/internal/text/plain"
	"lull/recording"
)

// clockMargin is how much more of a peer's history is fetched at each end, since its clock is known only roughly.
const clockMargin = 5 * time.Second

// peerFlags name the daemons of other machines, whose history is joined to this one's.
type peerFlags struct {
	addresses, tokenFiles []string
	caFile, name          string
	timeout               lengthFlag
}

func (f *peerFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	f.timeout = lengthFlag(30 * time.Second)
	flags.StringArrayVar(&f.addresses, "peer", nil, "follow calls into the history of the daemon at `URL`; may be repeated")
	flags.StringArrayVar(&f.tokenFiles, "peer-token", nil, "the `FILE` with the peers' token; give one for all, or one for each")
	flags.StringVar(&f.caFile, "peer-ca", "", "trust the certificates in `FILE`, in place of the system's")
	flags.StringVar(&f.name, "peer-name", "", "the `NAME` in the peers' certificates, if it is not that of their URLs")
	flags.Var(&f.timeout, "peer-timeout", "leave out a peer that takes longer than this")
}

// A peer has a run for each window, or else a failure.
type peer struct {
	*client.Client
	address string
	runs    []join.Other
	failure error
}

// open checks the flags, and contacts nobody.
func (f *peerFlags) open() (peers []*peer, err error) {
	if len(f.addresses) == 0 {
		return nil, nil
	}
	if n := len(f.tokenFiles); n != 1 && n != len(f.addresses) {
		return nil, errors.New("--peer needs --peer-token with a copy of that daemon's token file: once for all peers, or once for each")
	}
	config := &tls.Config{ServerName: f.name}
	if f.caFile != "" {
		text, err := os.ReadFile(f.caFile)
		if err != nil {
			return nil, err
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("%s has no certificate in PEM", f.caFile)
		}
	}
	for i, address := range f.addresses {
		token, err := os.ReadFile(f.tokenFiles[min(i, len(f.tokenFiles)-1)])
		if err != nil {
			return nil, err
		}
		c, err := client.NewPeer(address, strings.TrimSpace(string(token)), config)
		if err != nil {
			return nil, err
		}
		peers = append(peers, &peer{Client: c, address: address})
	}
	return peers, nil
}

// join replaces the run of each window with a joined one. A peer that fails for one window is left out of all, so that they stay comparable.
func (f *peerFlags) join(con *console, peers []*peer, windows []*recording.Recording) {
	var fetchers sync.WaitGroup
	for _, p := range peers {
		fetchers.Go(func() { p.fetch(windows, time.Duration(f.timeout)) })
	}
	fetchers.Wait()
	var notes []string
	warn := func(note string) {
		fmt.Fprintln(con.err, plain.Text("lull: warning: "+note))
		notes = append(notes, note)
	}
	for _, p := range peers {
		if p.failure != nil {
			// In quotes, --redact finds them.
			warn(fmt.Sprintf("The peer %q is left out: %.300q.", p.address, p.failure.Error()))
		}
	}
	peers = slices.DeleteFunc(peers, func(p *peer) bool { return p.failure != nil })
	for i := 0; i < len(windows) && len(peers) > 0; i++ {
		var others []join.Other
		for _, p := range peers {
			others = append(others, p.runs[i])
		}
		joined, parts, err := join.Runs(windows[i].Runs[0], others)
		if err != nil {
			warn(fmt.Sprintf("No peer is joined to this machine's history, since %v.", err))
			continue
		}
		for _, part := range parts {
			fmt.Fprintln(con.err, "lull:", part)
		}
		windows[i].Runs[0] = joined
	}
	for _, window := range windows {
		window.Runs[0].Notes = slices.Concat(notes, window.Runs[0].Notes)
	}
}

func (p *peer) fetch(windows []*recording.Recording, timeout time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	lead, err := p.ClockLead(ctx)
	for i := 0; i < len(windows) && err == nil; i++ {
		own, other := windows[i].Runs[0], join.Other{Lead: lead, Asked: true}
		other.Run, err = p.Between(ctx, own.Started.Add(own.Start()+lead-clockMargin), own.Started.Add(own.End()+lead+clockMargin))
		p.runs = append(p.runs, other)
	}
	if p.failure = err; err != nil && ctx.Err() != nil {
		p.failure = fmt.Errorf("it did not answer within %v", timeout)
	}
}
