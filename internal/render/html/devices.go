package html

import (
	"strings"

	"lull/analyze"
	"lull/internal/render/doc"
)

// addDevices draws the mean time of each kind of request at each layer, and lists its other figures.
func (v *view) addDevices(devices [][]*analyze.Device) {
	c := &chart{
		Title: "Devices", NoteHeading: "mean", Wordy: true,
		Caption: "The time of one request. A layer adds the share of its stack's busy time in which nothing beneath it is busy.",
	}
	for _, device := range doc.DeviceRows(devices, true) {
		means := make([]float64, len(device.Requests))
		for i, requests := range device.Requests {
			if requests != nil {
				means[i] = requests.Mean
			}
		}
		var figures []string
		for _, name := range []string{"median", "p99", "queued", "adds"} {
			if figure := device.Figure(doc.DeviceFigures[name]); figure != "" {
				figures = append(figures, name+" "+strings.ReplaceAll(figure, "->", "→"))
			}
		}
		r := compareRow(strings.ReplaceAll(device.Label, "  ", "↳ ")+" "+device.Op, means, secondsOrDash)
		r.Hint = strings.Join(figures, ", ")
		if c.Rows = append(c.Rows, r); len(means) > 1 {
			c.ValueHeading, c.NoteHeading = "base", "new"
		}
	}
	if len(c.Rows) > 0 {
		v.Evidence = append(v.Evidence, c.fit(0))
	}
}
