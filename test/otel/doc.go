// Package otel sends Lull's profiles and log records to the receiver of OpenTelemetry's own collector.
// It is a module of its own, so that the collector's dependencies stay out of Lull's.
package otel
