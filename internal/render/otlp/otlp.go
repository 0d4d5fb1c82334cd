// Package otlp makes OpenTelemetry's profiles of reports and its log records of incidents, and pushes them over HTTP.
//
// It speaks OTLP 1.11 in protobuf. There the profiles signal is still in development, and may change.
package otlp

import (
	"cmp"

	common "go.opentelemetry.io/proto/slim/otlp/common/v1"
	resource "go.opentelemetry.io/proto/slim/otlp/resource/v1"
	"google.golang.org/protobuf/proto"

	"lull/internal/text/plain"
)

// A Signal is a kind of Message. Its value is its path below an endpoint.
type Signal string

// The signals.
const (
	SignalProfiles Signal = "v1development/profiles"
	SignalLogs     Signal = "v1/logs"
)

// A Message is the body of one request.
type Message struct {
	Signal Signal
	Body   []byte
}

func encode(signal Signal, data proto.Message) Message {
	body, _ := proto.Marshal(data) // fails only for a string that is not UTF-8, and all have passed plain.Text
	return Message{signal, body}
}

// A Source says what was measured. Any field may be "".
type Source struct {
	Host string
	// Target is the daemon's name for it.
	Target string
	// These are of Kubernetes. A Workload is a Deployment or the like.
	Namespace, Workload, Pod, Container string
	ContainerID                         string
	// Version is Lull's.
	Version string
}

// resource names the service as OpenTelemetry's conventions do for a pod, and otherwise by the target or the process.
func (s Source) resource(process string) *resource.Resource {
	service := "unknown_service"
	if process != "" {
		service += ":" + process
	}
	return &resource.Resource{Attributes: attributes(
		"service.name", cmp.Or(s.Workload, s.Target, service), "service.namespace", s.Namespace, "host.name", s.Host, "lull.target", s.Target,
		"k8s.namespace.name", s.Namespace, "k8s.pod.name", s.Pod, "k8s.container.name", s.Container, "container.id", s.ContainerID,
	)}
}

func (s Source) scope() *common.InstrumentationScope {
	return &common.InstrumentationScope{Name: "lull", Version: plain.Text(s.Version)}
}

// attributes takes keys and values in turn, and leaves out the empty values.
func attributes(pairs ...string) (all []*common.KeyValue) {
	for ; len(pairs) > 0; pairs = pairs[2:] {
		if pairs[1] != "" {
			all = append(all, &common.KeyValue{Key: pairs[0], Value: text(pairs[1])})
		}
	}
	return all
}

func text(value string) *common.AnyValue {
	return &common.AnyValue{Value: &common.AnyValue_StringValue{StringValue: plain.Text(value)}}
}

func number(key string, value float64) *common.KeyValue {
	return &common.KeyValue{Key: key, Value: &common.AnyValue{Value: &common.AnyValue_DoubleValue{DoubleValue: value}}}
}

// The attributes that profiles and log records share.
const (
	keyRootCause     = "lull.root.cause"
	keyRootChain     = "lull.root.chain"
	keyRootMechanism = "lull.root.mechanism"
)
