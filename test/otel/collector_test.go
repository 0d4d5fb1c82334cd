//go:build long

package otel

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	pprof "github.com/google/pprof/profile"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/pdata/pprofile"
	"go.opentelemetry.io/collector/receiver/otlpreceiver"
	"go.opentelemetry.io/collector/receiver/receivertest"
	"go.opentelemetry.io/collector/receiver/xreceiver"

	"lull/analyze"
	"lull/internal/render/otlp"
	"lull/internal/render/profile"
	"lull/test/lab"
	"lull/test/rendertest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type collector struct {
	url      string
	profiles consumertest.ProfilesSink
	logs     consumertest.LogsSink
}

func startCollector(t *testing.T) *collector {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	free.Close()
	c, factory := &collector{url: "http://" + free.Addr().String()}, otlpreceiver.NewFactory().(xreceiver.Factory)
	config, settings := factory.CreateDefaultConfig(), receivertest.NewNopSettings(factory.Type())
	must(t, confmap.NewFromStringMap(map[string]any{"protocols::http::endpoint": free.Addr().String()}).Unmarshal(config))
	// The two share one server.
	_, err = factory.CreateLogs(t.Context(), settings, config, &c.logs)
	must(t, err)
	receiver, err := factory.CreateProfiles(t.Context(), settings, config, &c.profiles)
	must(t, err)
	must(t, receiver.Start(t.Context(), componenttest.NewNopHost()))
	t.Cleanup(func() { must(t, receiver.Shutdown(context.Background())) })
	return c
}

// Both of these total by sample type, cause and stack.
func pprofTotals(p *pprof.Profile) map[string]int64 {
	totals := map[string]int64{}
	for _, sample := range p.Sample {
		stack := sample.Label["cause"][0]
		for _, location := range sample.Location {
			stack += ";" + location.Line[0].Function.Name
		}
		for i, value := range sample.Value {
			if value != 0 {
				totals[p.SampleType[i].Type+" "+stack] += value
			}
		}
	}
	return totals
}

func receivedTotals(t *testing.T, all pprofile.Profiles) map[string]int64 {
	totals, d := map[string]int64{}, all.Dictionary()
	text := func(at int32) string { return d.StringTable().At(int(at)) }
	for _, p := range all.ResourceProfiles().At(0).ScopeProfiles().At(0).Profiles().All() {
		for _, sample := range p.Samples().All() {
			attributes := map[string]string{}
			for _, at := range sample.AttributeIndices().All() {
				attribute := d.AttributeTable().At(int(at))
				attributes[text(attribute.KeyStrindex())] = attribute.Value().Str()
			}
			if attributes["lull.root.cause"] == "" {
				t.Fatalf("a sample has no root: %v", attributes)
			}
			stack := attributes["lull.cause"]
			for _, at := range d.StackTable().At(int(sample.StackIndex())).LocationIndices().All() {
				stack += ";" + text(d.FunctionTable().At(int(d.LocationTable().At(int(at)).Lines().At(0).FunctionIndex())).NameStrindex())
			}
			totals[text(p.SampleType().TypeStrindex())+" "+stack] += sample.Values().At(0)
		}
	}
	return totals
}

func (c *collector) wantProfile(t *testing.T, name string, want *pprof.Profile) {
	t.Helper()
	received := c.profiles.AllProfiles()
	if len(received) != 1 {
		t.Fatalf("%s: %d messages came", name, len(received))
	}
	if got := receivedTotals(t, received[0]); !maps.Equal(got, pprofTotals(want)) || len(got) == 0 {
		t.Errorf("%s: the collector's %d totals differ from pprof's %d", name, len(got), len(pprofTotals(want)))
	}
	c.profiles.Reset()
}

func TestLongExportsReachTheCollectorWhole(t *testing.T) {
	c, dir := startCollector(t), t.TempDir()
	recordings, _ := filepath.Glob("../replay/testdata/*/*-new.lull")
	if len(recordings) < 10 {
		t.Fatalf("only %q were found", recordings)
	}
	export := func(format, path string) []byte {
		out := filepath.Join(dir, format)
		lab.Run(t, lab.Binary(t), "export", "--format", format, "-o", out, path)
		content, err := os.ReadFile(out)
		must(t, err)
		return content
	}
	for _, path := range recordings {
		response, err := http.Post(c.url+"/v1development/profiles", "application/x-protobuf", bytes.NewReader(export("otlp", path)))
		must(t, err)
		if response.Body.Close(); response.StatusCode != http.StatusOK {
			t.Fatalf("%s: %s", path, response.Status)
		}
		want, err := pprof.ParseData(export("pprof", path))
		must(t, err)
		c.wantProfile(t, path, want)
	}
	t.Logf("%d recordings", len(recordings))
}

func TestLongPushesReachTheCollectorWhole(t *testing.T) {
	c, outcomes := startCollector(t), make(chan error, 2)
	pusher, err := otlp.NewPusher(c.url, nil, func(_ otlp.Signal, err error) { outcomes <- err })
	must(t, err)
	go pusher.Run(t.Context())

	source, report := otlp.Source{Host: "node1", Namespace: "shop", Workload: "web", Container: "app"}, rendertest.HostileReport()
	pusher.Push(otlp.Profiles(source, report, profile.Options{Start: time.Now()}))
	pusher.Push(otlp.Logs(source, otlp.Incident{ID: "i1", Began: time.Unix(10, 0), Summary: []string{"Throughput fell 90%."},
		Roots: []analyze.Root{{Share: 1, Cause: "idle.sync", Chain: []string{"web", "db"}, Text: "web -> db: flushes"}}}))
	must(t, errors.Join(<-outcomes, <-outcomes))

	c.wantProfile(t, "the push", profile.Of(report, profile.Options{}))
	logs := c.logs.AllLogs()[0].ResourceLogs().At(0)
	record := logs.ScopeLogs().At(0).LogRecords().At(0)
	got := fmt.Sprintln(logs.Resource().Attributes().AsRaw(), record.Timestamp().AsTime().Unix(), record.SeverityNumber(), record.EventName(), record.Body().Str(), record.Attributes().AsRaw())
	const want = "map[host.name:node1 k8s.container.name:app k8s.namespace.name:shop service.name:web service.namespace:shop] 10 Warn lull.incident.opened " +
		"Throughput fell 90%. web -> db: flushes map[lull.incident.id:i1 lull.root.cause:idle.sync lull.root.chain:web -> db lull.root.share:1]"
	if strings.TrimSpace(got) != want {
		t.Errorf("got  %swant %s", got, want)
	}
}
