// Package metrics exposes the daemon to Prometheus. Every label comes from a
// fixed list or from the configuration, but for pods, the sources of interrupts and the chains of roots, which are capped.
package metrics

import (
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"lull/internal/daemon/api"
)

// Metrics is safe for concurrent use.
type Metrics struct {
	registry *prometheus.Registry

	seconds, work, incidents, interrupts, lost, jobs, webhooks *prometheus.CounterVec
	open, jobChange, jobFailed                                 *prometheus.GaugeVec
	requests, requestSeconds, exports                          *prometheus.CounterVec
	waiting, latency, pods                                     *prometheus.GaugeVec
	recorded, hooks                                            prometheus.Counter

	mu                 sync.Mutex
	targets, scheduled []string
	sources            map[string]bool
	chains             map[string][]string
}

// New returns the metrics of a daemon. status is called at each scrape.
func New(status func() api.Status) *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry(), sources: map[string]bool{}, chains: map[string][]string{}}
	with := promauto.With(m.registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Namespace: "lull", Name: name, Help: help}, labels)
	}
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return with.NewGaugeVec(prometheus.GaugeOpts{Namespace: "lull", Name: name, Help: help}, labels)
	}
	m.seconds = counter("ledger_seconds_total", "Wall time of a target, by cause.", "target", "cause")
	m.work = counter("work_bytes_total", "Bytes that a target moved.", "target")
	m.requests = counter("requests_total", "Requests on sockets that a target answered as a server, or made as a client.", "target", "role")
	m.requestSeconds = counter("request_seconds_total", "Time for which a server's requests were open, by root.", "target", "chain", "cause")
	m.waiting = gauge("requests_waiting", "Requests that had long been unanswered at the end of the latest step.", "target")
	m.latency = gauge("latency_seconds", "Latency of requests, reads, writes and syncs in the latest step. Quantile 1 is the longest.", "target", "of", "quantile")
	m.incidents = counter("incidents_total", "Episodes in which a target was held back.", "target")
	m.open = gauge("open_incidents", "Episodes that are going on.", "target")
	m.interrupts = counter("interrupts_total", "Hard interrupts on all CPUs.", "source")
	m.jobs = counter("jobs_total", "Jobs that have ended.", "state")
	m.jobChange = gauge("job_throughput_change_ratio", "A scheduled job's latest throughput over its baseline's, less 1.", "name")
	m.jobFailed = gauge("job_failed", "Whether a scheduled job's latest run failed or timed out.", "name")
	m.webhooks = counter("webhooks_total", "Messages for the webhook.", "outcome")
	m.exports = counter("otlp_messages_total", "Messages for the OTLP endpoint.", "signal", "outcome")
	m.pods = gauge("pod_info", "Always 1, with the names that a pod's target has in Kubernetes.", "target", "namespace", "workload", "container")
	m.lost = counter("lost_events_total", "What did not fit in the recorder's buffers.", "kind")
	m.recorded = counter("recorded_seconds_total", "Wall time that was recorded.").WithLabelValues()
	m.hooks = counter("hook_seconds_total", "CPU time of Lull's hooks in the kernel.").WithLabelValues()
	// An increase is seen only in a series that was there before.
	for _, state := range []string{api.Succeeded, api.Failed, api.TimedOut, api.Cancelled, api.Interrupted} {
		m.jobs.WithLabelValues(state)
	}
	m.webhooks.WithLabelValues(delivered)
	m.webhooks.WithLabelValues(api.Failed)
	m.registry.MustRegister(statusCollector(status), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// Handler serves the metrics. Compressing so little would cost more memory than it saves traffic.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{DisableCompression: true})
}

// Configure names the targets besides the machine and the pods, and the scheduled jobs. It drops the series of others.
func (m *Metrics) Configure(targets, scheduled []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	targets = append(slices.Clone(targets), api.Machine)
	for _, old := range slices.Clone(m.targets) {
		if !slices.Contains(targets, old) && !strings.HasPrefix(old, api.PodPrefix) {
			m.forget(old)
		}
	}
	for _, old := range m.scheduled {
		if !slices.Contains(scheduled, old) {
			m.jobChange.DeleteLabelValues(old)
			m.jobFailed.DeleteLabelValues(old)
		}
	}
	m.scheduled = scheduled
	for _, name := range targets {
		m.begin(name)
	}
}

// Follow begins or drops the series of a pod's target.
func (m *Metrics) Follow(target string, followed bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if namespace, workload, container := api.PodOf(target); followed {
		m.begin(target)
		m.pods.WithLabelValues(target, namespace, workload, container).Set(1)
	} else {
		m.forget(target)
	}
}

// Targets returns those that have series.
func (m *Metrics) Targets() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.targets)
}

func (m *Metrics) begin(target string) {
	if !slices.Contains(m.targets, target) {
		m.targets = append(m.targets, target)
	}
	m.work.WithLabelValues(target)
	m.incidents.WithLabelValues(target)
	m.open.WithLabelValues(target)
}

func (m *Metrics) forget(target string) {
	m.targets = slices.DeleteFunc(m.targets, func(name string) bool { return name == target })
	delete(m.chains, target)
	for _, vec := range []interface{ DeletePartialMatch(prometheus.Labels) int }{m.seconds, m.work, m.incidents, m.open, m.requests, m.requestSeconds, m.waiting, m.latency, m.pods} {
		vec.DeletePartialMatch(prometheus.Labels{"target": target})
	}
}
