package otlp

import (
	"cmp"
	"strings"
	"time"

	logs "go.opentelemetry.io/proto/slim/otlp/logs/v1"

	"lull/analyze"
)

// An Incident is an episode in which a target was held back, as it opens or as it ends.
type Incident struct {
	ID string
	// Ended is zero while it lasts, and Outcome then "".
	Began, Ended time.Time
	Outcome      string
	// Summary is the verdict's sentences. The changes are new over base, less 1; nil if they are not known.
	Summary                         []string
	ThroughputChange, LatencyChange *float64
	// Roots come largest first.
	Roots []analyze.Root
}

// Logs holds a log record for each incident: the event lull.incident.opened or lull.incident.ended.
// Its body is the summary and the first root's text, and its attributes have that root as data.
func Logs(source Source, incidents ...Incident) Message {
	scope := &logs.ScopeLogs{Scope: source.scope()}
	for _, incident := range incidents {
		scope.LogRecords = append(scope.LogRecords, incident.record())
	}
	return encode(SignalLogs, &logs.LogsData{ResourceLogs: []*logs.ResourceLogs{{Resource: source.resource(""), ScopeLogs: []*logs.ScopeLogs{scope}}}})
}

func (i Incident) record() *logs.LogRecord {
	record := &logs.LogRecord{
		EventName: "lull.incident.opened", SeverityNumber: logs.SeverityNumber_SEVERITY_NUMBER_WARN, SeverityText: "WARN",
		Attributes: attributes("lull.incident.id", i.ID, "lull.incident.outcome", i.Outcome),
	}
	at, body := i.Began, cmp.Or(strings.Join(i.Summary, " "), "The target was held back.")
	if i.ThroughputChange != nil {
		record.Attributes = append(record.Attributes, number("lull.throughput_change", *i.ThroughputChange))
	}
	if i.LatencyChange != nil {
		record.Attributes = append(record.Attributes, number("lull.latency_change", *i.LatencyChange))
	}
	if len(i.Roots) > 0 {
		root := i.Roots[0]
		body += " " + root.Text
		record.Attributes = append(record.Attributes, number("lull.root.share", root.Share))
		record.Attributes = append(record.Attributes, attributes(keyRootCause, string(root.Cause), keyRootChain, strings.Join(root.Chain, " -> "),
			keyRootMechanism, root.Mechanism, "lull.root.object", root.Object, "lull.root.peer", root.Peer)...)
	}
	if !i.Ended.IsZero() {
		at, body = i.Ended, "The incident ended: "+i.Outcome+". "+body
		record.EventName, record.SeverityNumber, record.SeverityText = "lull.incident.ended", logs.SeverityNumber_SEVERITY_NUMBER_INFO, "INFO"
		record.Attributes = append(record.Attributes, number("lull.incident.duration", i.Ended.Sub(i.Began).Seconds()))
	}
	if record.Body = text(body); !at.IsZero() {
		record.TimeUnixNano = uint64(at.UnixNano())
	}
	return record
}
