// Package alerts has promtool try the rules on the time of requests.
package alerts
