package metrics

import (
	"path"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"lull/analyze"
	"lull/internal/daemon/api"
	"lull/internal/live"
	"lull/recording"
)

const (
	maxSources = 64
	maxChains  = 16
	otherChain = "other"
	delivered  = "delivered"
)

// Step counts the work of a few seconds of a target.
func (m *Metrics) Step(target string, load *live.Load) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if slices.Contains(m.targets, target) {
		m.work.WithLabelValues(target).Add(load.Bytes)
		m.requests.WithLabelValues(target, "server").Add(load.Served.Count)
		m.requests.WithLabelValues(target, "client").Add(load.Called.Count)
	}
}

// Explained splits so many seconds of a target as a report does.
func (m *Metrics) Explained(target string, seconds float64, report *analyze.Report) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !slices.Contains(m.targets, target) {
		return
	}
	for _, entry := range report.Ledger {
		m.seconds.WithLabelValues(target, string(entry.Cause)).Add(max(entry.Share*seconds, 0))
	}
	var waiting float64
	if r := report.Requests; r != nil {
		if waiting = r.Waiting; r.Role == "server" && target != api.Machine {
			for _, root := range report.Roots {
				m.requestSeconds.WithLabelValues(target, m.chain(target, root.Chain), string(root.Cause)).Add(max(root.Share*r.Open*seconds, 0))
			}
		}
	}
	m.waiting.WithLabelValues(target).Set(waiting)
	m.latency.DeletePartialMatch(prometheus.Labels{"target": target})
	for _, l := range report.Latencies {
		for quantile, seconds := range map[string]float64{"0.5": l.Median, "0.99": l.P99, "1": l.Longest} {
			m.latency.WithLabelValues(target, l.Of, quantile).Set(seconds)
		}
	}
}

// chain is otherChain for all but the first few that a target has had.
func (m *Metrics) chain(target string, tasks []string) string {
	chain := strings.ToValidUTF8(strings.Join(tasks, " -> "), "?")
	if !slices.Contains(m.chains[target], chain) {
		if len(m.chains[target]) >= maxChains {
			return otherChain
		}
		m.chains[target] = append(m.chains[target], chain)
	}
	return chain
}

// Machine counts what a step has of the whole machine, and of the recorder.
func (m *Metrics) Machine(window *recording.Run) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.recorded.Add((window.End() - window.Start()).Seconds())
	totals := make([]float64, len(window.Series))
	for _, slice := range window.Slices {
		for _, count := range slice.Counts {
			totals[count.Series] += float64(count.Value)
		}
	}
	for id, series := range window.Series {
		switch {
		case series.Name == recording.Lost:
			m.lost.WithLabelValues(series.Of).Add(totals[id])
		case series.Name == recording.ProfilerHooks:
			m.hooks.Add(totals[id] / 1e9)
		case series.Name == recording.Interrupts && totals[id] > 0:
			m.interrupts.WithLabelValues(m.source(series.Of)).Add(totals[id])
		}
	}
}

// source drops the CPU, and the number by which a device's queues differ.
func (m *Metrics) source(of string) string {
	name, _, _ := strings.Cut(strings.ToValidUTF8(of, "?"), "@")
	if device := strings.TrimRight(name, "0123456789"); len(device) > 1 && strings.ContainsAny(device[len(device)-1:], "q.-") {
		name = device[:len(device)-1]
	}
	if !m.sources[name] && len(m.sources) >= maxSources {
		return "other"
	}
	m.sources[name] = true
	return name
}

// Incident counts an incident that has just opened or ended.
func (m *Metrics) Incident(incident api.Incident) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case !slices.Contains(m.targets, incident.Target):
	case incident.Outcome == "":
		m.incidents.WithLabelValues(incident.Target).Inc()
		m.open.WithLabelValues(incident.Target).Inc()
	default:
		m.open.WithLabelValues(incident.Target).Dec()
	}
}

// Job counts a job that has ended.
func (m *Metrics) Job(job api.Job) {
	m.jobs.WithLabelValues(job.State).Inc()
	m.mu.Lock()
	defer m.mu.Unlock()
	name := job.Spec.Name
	if !slices.Contains(m.scheduled, name) {
		return
	}
	switch job.State {
	case api.Failed, api.TimedOut:
		m.jobFailed.WithLabelValues(name).Set(1)
	case api.Succeeded:
		m.jobFailed.WithLabelValues(name).Set(0)
	}
	if job.Diff != nil && job.Diff.Verdict != analyze.Unclear {
		m.jobChange.WithLabelValues(name).Set(job.Diff.ThroughputChange)
	} else {
		m.jobChange.DeleteLabelValues(name)
	}
}

// Webhook counts a delivery that has ended.
func (m *Metrics) Webhook(err error) { m.webhooks.WithLabelValues(outcomeOf(err)).Inc() }

// Exported counts a message for the OTLP endpoint that has been sent or given up. signal is its path.
func (m *Metrics) Exported(signal string, err error) {
	m.exports.WithLabelValues(path.Base(signal), outcomeOf(err)).Inc()
}

func outcomeOf(err error) string {
	if err != nil {
		return api.Failed
	}
	return delivered
}
