package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"lull/internal/daemon/api"
)

var (
	info        = prometheus.NewDesc("lull_info", "Always 1, with the daemon's version and tier.", []string{"version", "tier"}, nil)
	healthy     = prometheus.NewDesc("lull_recording", "Whether the machine is being recorded.", nil, nil)
	flightBytes = prometheus.NewDesc("lull_flight_recorder_bytes", "Memory that holds the recent past.", nil, nil)
	storeBytes  = prometheus.NewDesc("lull_store_bytes", "Size of the stored recordings.", nil, nil)
)

type statusCollector func() api.Status

func (statusCollector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{info, healthy, flightBytes, storeBytes} {
		out <- desc
	}
}

func (read statusCollector) Collect(out chan<- prometheus.Metric) {
	status, up := read(), 0.0
	if status.Problem == "" {
		up = 1
	}
	out <- prometheus.MustNewConstMetric(info, prometheus.GaugeValue, 1, status.Version, string(status.Tier))
	out <- prometheus.MustNewConstMetric(healthy, prometheus.GaugeValue, up)
	out <- prometheus.MustNewConstMetric(flightBytes, prometheus.GaugeValue, float64(status.FlightBytes))
	out <- prometheus.MustNewConstMetric(storeBytes, prometheus.GaugeValue, float64(status.StoreBytes))
}
