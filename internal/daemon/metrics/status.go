package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"lull/internal/daemon/api"
)

var (
	info         = prometheus.NewDesc("lull_info", "Always 1, with the daemon's version and tier.", []string{"version", "tier"}, nil)
	healthy      = prometheus.NewDesc("lull_recording", "Whether the machine is being recorded.", nil, nil)
	storing      = prometheus.NewDesc("lull_storing", "Whether incidents and jobs can be stored.", nil, nil)
	flightBytes  = prometheus.NewDesc("lull_flight_recorder_bytes", "Memory that holds history.", nil, nil)
	historyBytes = prometheus.NewDesc("lull_history_bytes", "Size of the history on the disk.", nil, nil)
	storeBytes   = prometheus.NewDesc("lull_store_bytes", "Size of the stored recordings.", nil, nil)
)

type statusCollector func() api.Status

func (statusCollector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{info, healthy, storing, flightBytes, historyBytes, storeBytes} {
		out <- desc
	}
}

func (read statusCollector) Collect(out chan<- prometheus.Metric) {
	status := read()
	out <- prometheus.MustNewConstMetric(info, prometheus.GaugeValue, 1, status.Version, string(status.Tier))
	out <- prometheus.MustNewConstMetric(healthy, prometheus.GaugeValue, oneUnless(status.Problem))
	out <- prometheus.MustNewConstMetric(storing, prometheus.GaugeValue, oneUnless(status.StoreProblem))
	out <- prometheus.MustNewConstMetric(flightBytes, prometheus.GaugeValue, float64(status.FlightBytes))
	out <- prometheus.MustNewConstMetric(historyBytes, prometheus.GaugeValue, float64(status.HistoryBytes))
	out <- prometheus.MustNewConstMetric(storeBytes, prometheus.GaugeValue, float64(status.StoreBytes))
}

func oneUnless(problem string) float64 {
	if problem != "" {
		return 0
	}
	return 1
}
