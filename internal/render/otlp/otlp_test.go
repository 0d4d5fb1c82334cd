package otlp

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	common "go.opentelemetry.io/proto/slim/otlp/common/v1"
	logs "go.opentelemetry.io/proto/slim/otlp/logs/v1"
	profiles "go.opentelemetry.io/proto/slim/otlp/profiles/v1development"
	"google.golang.org/protobuf/proto"

	"lull/analyze"
	"lull/analyze/cause"
	"lull/internal/render/profile"
	"lull/test/rendertest"
)

var pod = Source{Host: "node\xff", Target: "shop/web/app", Namespace: "shop", Workload: "web", Pod: "web-0", Container: "app", Version: "1"}

func decoded[T proto.Message](t *testing.T, m Message, data T) T {
	t.Helper()
	if err := proto.Unmarshal(m.Body, data); err != nil || len(m.Body) == 0 {
		t.Fatalf("%d bytes: %v", len(m.Body), err)
	}
	return data
}

func values(attributes []*common.KeyValue) map[string]any {
	all := map[string]any{}
	for _, a := range attributes {
		if all[a.Key] = a.Value.GetStringValue(); all[a.Key] == "" {
			all[a.Key] = a.Value.GetDoubleValue()
		}
	}
	return all
}

func TestProfilesHoldThePprofExport(t *testing.T) {
	for _, report := range []*analyze.Report{rendertest.Report(), rendertest.HostileReport()} {
		want, source := map[string]int64{}, profile.Of(report, profile.Options{})
		for _, sample := range source.Sample {
			var stack string
			for _, location := range sample.Location {
				stack += ";" + location.Line[0].Function.Name + "@" + location.Mapping.File
			}
			for i, value := range sample.Value {
				want[source.SampleType[i].Type+stack] += value
			}
		}
		maps.DeleteFunc(want, func(_ string, value int64) bool { return value == 0 })

		data := decoded(t, Profiles(pod, report, profile.Options{}), &profiles.ProfilesData{})
		got, d := map[string]int64{}, data.Dictionary
		for _, p := range data.ResourceProfiles[0].ScopeProfiles[0].Profiles {
			for _, sample := range p.Samples {
				key := d.StringTable[p.SampleType.TypeStrindex]
				for _, at := range d.StackTable[sample.StackIndex].LocationIndices {
					location := d.LocationTable[at]
					key += ";" + d.StringTable[d.FunctionTable[location.Lines[0].FunctionIndex].NameStrindex] + "@" + d.StringTable[d.MappingTable[location.MappingIndex].FilenameStrindex]
				}
				got[key] += sample.Values[0]
			}
		}
		if diff := cmp.Diff(want, got); diff != "" || len(want) == 0 {
			t.Error(diff)
		}
	}
}

func TestEverySampleNamesItsRoot(t *testing.T) {
	report := &analyze.Report{WallSeconds: 3, Profile: []analyze.StackTime{
		{Cause: cause.User, Process: "web", Seconds: 1},
		{Cause: cause.Read, Process: "web", Seconds: 2, End: &analyze.PathEnd{Chain: []string{"web", "db"}, Cause: cause.Sync}},
	}}
	data := decoded(t, Profiles(pod, report, profile.Options{Start: time.Unix(5, 0)}), &profiles.ProfilesData{})
	wall := data.ResourceProfiles[0].ScopeProfiles[0].Profiles[0]
	var got []string
	for _, sample := range wall.Samples {
		line := fmt.Sprint(sample.Values)
		for _, at := range sample.AttributeIndices {
			attribute := data.Dictionary.AttributeTable[at]
			line += " " + data.Dictionary.StringTable[attribute.KeyStrindex] + "=" + attribute.Value.GetStringValue()
		}
		got = append(got, line)
	}
	if diff := cmp.Diff([]string{
		"[1000000000] process.executable.name=web lull.cause=cpu.user lull.root.cause=cpu.user lull.root.chain=web",
		"[2000000000] process.executable.name=web lull.cause=idle.read lull.root.cause=idle.sync lull.root.chain=web -> db",
	}, got); diff != "" || wall.TimeUnixNano != 5e9 || wall.DurationNano != 3e9 {
		t.Errorf("from %d for %d: %s", wall.TimeUnixNano, wall.DurationNano, diff)
	}
	if got := values(data.ResourceProfiles[0].Resource.Attributes); got["service.name"] != "web" || got["k8s.namespace.name"] != "shop" ||
		got["k8s.pod.name"] != "web-0" || got["k8s.container.name"] != "app" || got["container.id"] != nil {
		t.Errorf("the resource is %v", got)
	}
}

func TestIncidentsAreEvents(t *testing.T) {
	opened := Incident{ID: "i1", Began: time.Unix(10, 0), Summary: []string{"Throughput fell 90%."}, ThroughputChange: new(-0.9),
		Roots: []analyze.Root{{Share: 0.75, Cause: cause.Sync, Chain: []string{"web", "db"}, Text: "web -> db: flushes\xff"}, {Text: "other"}}}
	ended := Incident{ID: "i1", Began: opened.Began, Ended: time.Unix(70, 0), Outcome: "recovered"}
	records := decoded(t, Logs(pod, opened, ended), &logs.LogsData{}).ResourceLogs[0].ScopeLogs[0].LogRecords
	for i, want := range []struct {
		line       string
		attributes map[string]any
	}{
		{"10000000000 WARN lull.incident.opened Throughput fell 90%. web -> db: flushes",
			map[string]any{"lull.incident.id": "i1", "lull.throughput_change": -0.9, "lull.root.share": 0.75, "lull.root.cause": "idle.sync", "lull.root.chain": "web -> db"}},
		{"70000000000 INFO lull.incident.ended The incident ended: recovered.",
			map[string]any{"lull.incident.id": "i1", "lull.incident.outcome": "recovered", "lull.incident.duration": 60.0}},
	} {
		r := records[i]
		line := fmt.Sprintf("%d %s %s %s", r.TimeUnixNano, r.SeverityText, r.EventName, r.Body.GetStringValue())
		if diff := cmp.Diff(want.attributes, values(r.Attributes)); diff != "" || !strings.HasPrefix(line, want.line) {
			t.Errorf("got %q, want %q: %s", line, want.line, diff)
		}
	}
}
